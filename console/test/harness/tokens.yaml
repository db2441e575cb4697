# Each token is the part of its principal before the @.
- principal: user:admin@example.com
  sha256: 8c6976e5b5410415bde908bd4dee15dfb167a9c873fc4bb8a81f6f2ab448a918
- principal: user:viewer@example.com
  sha256: d35ca5051b82ffc326a3b0b6574a9a3161dee16b9478a199ee39cd803ce5b799
- principal: user:member@example.com
  sha256: e31ab643c44f7a0ec824b59d1194d60dac334200d845e61d2d289daa0f087ea4
- principal: user:tenant@example.com
  sha256: e9da86d351cf9a7642d8c50195c3f466220911a15c177809bd1161a51e8c5f24
