version: v2
modules:
  - path: proto
    lint:
      use: [STANDARD]
      except:
        # Values read as users write them (GKE, ACTIVE), following AIP-126.
        - ENUM_VALUE_PREFIX
        # The AIPs return resources and operations, not a wrapper per call.
        - RPC_REQUEST_RESPONSE_UNIQUE
        - RPC_REQUEST_STANDARD_NAME
        - RPC_RESPONSE_STANDARD_NAME
    breaking:
      use: [FILE]
  # What only the database holds. It is not API, but stored rows must stay readable.
  - path: internal/record/proto
    lint:
      use: [STANDARD]
      except: [ENUM_VALUE_PREFIX]
    breaking:
      use: [WIRE]
  # Third-party imports, printed from their Go packages by tools/protodeps.
  - path: .build/protodeps
    lint:
      ignore: [.build/protodeps]
    breaking:
      ignore: [.build/protodeps]
