version: v2
inputs:
  - directory: proto
  - directory: internal/record/proto
plugins:
  - local: [go, tool, protoc-gen-go]
    out: .
    opt: module=github.com/fleetgate/fleetgate
  - local: [go, tool, protoc-gen-go-grpc]
    out: .
    opt: module=github.com/fleetgate/fleetgate
