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
  # More issuers, after the one above. Each is an entry of the --oidc-config file:
  #   - issuer: https://ci.example.com
  #     audience: fleetgate
  #     principalType: serviceAccount
  #     prefix: ci
  issuers: []
  # The console's public client at the first issuer. Without it, people paste a token.
  consoleClientId: ""

# Required: members who may do everything, such as group:platform.
admins: []

credentials:
  # Each key is a file that a provider's credentials.file can name.
  secretName: ""

webhooks:
  # Has the key webhook.key, of 32 bytes or more. Without it, no webhook can be created.
  secretName: ""
  # Ranges that webhooks may post to besides public addresses, such as 10.20.0.0/16.
  allow: []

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
  # Another PostgreSQL URL for migrations: one that bypasses PgBouncer, or whose user
  # owns the schema. Each of the two defaults to the same value under database.
  database:
    secretName: ""
    key: ""
  serviceAccount:
    # An existing account for the job. By default the job gets a short-lived account, named
    # as the pods' account with -migrate added, or the pods' own if the chart does not create it.
    name: ""
    # For the short-lived account. They are laid over serviceAccount.annotations.
    annotations: {}
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}

service:
  type: ClusterIP
  annotations: {}

serviceAccount:
  # If false, name is required and the account must exist.
  create: true
  # Defaults to the name of the Service.
  name: ""
  # For workload identity, which a database proxy or a provider's credentials.ambient uses.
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
# Containers that run beside fleetgate, such as a database proxy. They start before it
# and stop after it. Give each a startupProbe if fleetgate must wait until it is ready.
sidecars: []
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
