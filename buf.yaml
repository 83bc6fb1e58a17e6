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
  # Their names are Envoy's and Google's.
  ignore:
    - proto/envoy
    - proto/google
breaking:
  use:
    - FILE
