# docs/kubernetes.md has the steps to install, and what each part is for.

# No image is published: build the Dockerfile, push it, and name it here.
image:
  repository: rufous
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of secrets.
  pullSecrets: []

# A secret of your own, with the keys cluster-secret and api-token.
# If empty, the chart makes one, and keeps its values through upgrades.
existingSecret: ""

store:
  # volume or s3
  type: volume
  volume:
    # Workers need ReadWriteMany. ReadWriteOnce is for a coordinator without workers.
    accessMode: ReadWriteMany
    size: 20Gi
    # The cluster's default if empty.
    storageClass: ""
    # A claim of your own, in place of a new one.
    existingClaim: ""
  s3:
    # s3://bucket/path
    url: ""
    region: us-east-1
    # For MinIO and the like.
    endpoint: ""
    # A secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Leave it empty if the service account has a role.
    existingSecret: ""

# What jobs may reach.
allow:
  # HOST, HOST:PORT or *.DOMAIN. Any host if empty.
  hosts: []
  # Variables of the coordinator's `env` and `envFrom`.
  env: []
  # Folders of the coordinator's `volumeMounts`.
  files: []

log:
  # json or text
  format: json
  level: info

coordinator:
  # Batches that it runs itself. Without workers, 0 means workers.slots.
  slots: 0
  resources:
    requests: {cpu: 250m, memory: 512Mi}
    limits: {memory: 4Gi}
  env: []
  envFrom: []
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

workers:
  # With 0, and no autoscaling, the coordinator does the work.
  replicas: 2
  # Batches that each runs at once.
  slots: 8
  # A worker takes 25 s at most to hand its batches back and leave.
  terminationGracePeriodSeconds: 40
  disruptionBudget:
    enabled: true
    maxUnavailable: 1
  autoscaling:
    enabled: false
    minReplicas: 1
    maxReplicas: 8
    # Per cent of the CPU that a worker requests.
    targetCpu: 70
  resources:
    requests: {cpu: 500m, memory: 256Mi}
    limits: {memory: 2Gi}
  env: []
  envFrom: []
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# The console and the API.
service:
  type: ClusterIP
  port: 8000
  annotations: {}

ingress:
  enabled: false
  host: ""
  className: ""
  # The secret with the host's certificate. Without one, the API token travels in the clear.
  tlsSecret: ""
  annotations: {}

networkPolicy:
  enabled: true
  # NetworkPolicy peers that may reach the console, the API and the metrics. Anyone if empty.
  httpFrom: []
  # NetworkPolicy rules for the search services and the bucket. If there are any,
  # the nodes reach nothing else but DNS and each other.
  egress: []

# Needs the Prometheus Operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  # Those by which your Prometheus selects monitors.
  labels: {}

# A small search service to try Rufous on. `helm test` then runs a job.
demo:
  enabled: false
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 512Mi}

serviceAccount:
  annotations: {}

# "[::]" where pods have IPv6 addresses only.
bindAddress: 0.0.0.0

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}

securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
