# The chart makes no Secret. Each secretName is one that exists in the release's namespace.

image:
  # Required: where you pushed the image that the Dockerfile builds.
  repository: ""
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

database:
  # Required: holds the PostgreSQL URL.
  secretName: ""
  key: url

# Static tokens, OIDC or both are required.
tokens:
  # Has the key tokens.yaml.
  secretName: ""
oidc:
  issuer: ""
  audience: ""
  subjectClaim: email
  groupsClaim: groups

# Required: members who may do everything, such as group:platform.
admins: []

credentials:
  # Each key is a file that a provider's credentials.file can name.
  secretName: ""

tls:
  # Has tls.crt and tls.key. Without it, end TLS in a proxy.
  secretName: ""

api:
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}

worker:
  replicas: 2
  # Operations that one replica works on at a time.
  concurrency: 64
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}

migrate:
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}

service:
  type: ClusterIP
  annotations: {}

serviceAccount:
  # For workload identity, which providers use through credentials.ambient.
  annotations: {}

# Needs the Prometheus Operator.
podMonitor:
  enabled: false
  labels: {}

# More flags for the API and the workers, such as --event-retention=30d.
extraArgs: []

# These apply to every pod, the migration's included.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
podAnnotations: {}
nodeSelector: {}
tolerations: []
