image:
  repository: parley
  # The default is the chart's appVersion.
  tag: ""

# The Secret, in the release's namespace, that holds the Postgres URL.
database:
  secretName: parley-database
  secretKey: url

replicas: 2

networkPolicy:
  enabled: false

# Added to the manager's own.
args: []
env: []
volumes: []
volumeMounts: []

# Merged over the manager's own resources.
resources: {}

podLabels: {}
podAnnotations: {}
# Merged over the pod's spec: nodeSelector, tolerations, imagePullSecrets, priorityClassName and so on.
podSpec: {}
