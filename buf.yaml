version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
    - COMMENT_ENUM
    - COMMENT_MESSAGE
    - COMMENT_RPC
    - COMMENT_SERVICE
  # Its names are Envoy's.
  ignore:
    - proto/envoy
breaking:
  use:
    - FILE
