image:
  # Build it from deploy/Dockerfile, and push it where the cluster can pull it.
  repository: snug
  # Defaults to the chart's appVersion.
  tag: ""
  pullSecrets: []

# A Secret of yours with the keys database-url, redis-url and, unless jwks.url is set, jwt-secret.
# The services read it as files. The gateway never sees it.
existingSecret: snug
secretMountPath: /run/secrets/snug

redisCluster: true

# An identity provider, in place of the shared secret. Set all three or none.
jwks:
  url: ""
  issuer: ""
  audience: ""

tls:
  # A Secret with tls.crt and tls.key, for the gRPC listeners. The certificate names each Service, as <release>-meter.
  existingSecret: ""
  # A Secret with ca.crt: the private CA of the services, Redis and PostgreSQL.
  caSecret: ""

# Any other setting, for every part: a value, or a `valueFrom` as in a Pod. Behind an Ingress, set RATE_LIMIT_TRUSTED_PROXIES.
env: {}

serviceAccount:
  create: false
  # Defaults to the release's name if it is created, and else to the namespace's default account.
  name: ""
  annotations: {}
  # Whether the services get its token. The gateway never does.
  automount: false

# What each part gets, unless its own entry under `parts` differs.
defaults:
  # Used while autoscaling is off.
  replicas: 2
  autoscaling:
    enabled: true
    minReplicas: 2
    maxReplicas: 6
    targetCPUUtilizationPercentage: 70
  resources:
    requests: { cpu: 250m, memory: 128Mi }
    limits: { memory: 1Gi }
  nodeSelector: {}
  tolerations: []
  podAnnotations: {}
  # An account of yours, in place of the one above.
  serviceAccountName: ""
  # On top of the settings above. Give a secret only to the part that reads it.
  env: {}

parts:
  gateway: {}
  throttle: {}
  platform-limiter: {}
  meter: {}

networkPolicy:
  enabled: true
  # Besides the gateway, who may call Throttle and the meter over gRPC.
  grpcClients:
    - podSelector:
        matchLabels: { snug-client: "true" }
  # Who may read the operations port.
  scrapers:
    - namespaceSelector: {}

ingress:
  enabled: false
  className: ""
  host: ""
  tlsSecret: ""
  annotations: {}

# The first two need the Prometheus Operator, and the third Grafana's sidecar.
serviceMonitor: { enabled: false, labels: {} }
prometheusRule: { enabled: false, labels: {} }
grafanaDashboard: { enabled: false, labels: { grafana_dashboard: "1" } }
