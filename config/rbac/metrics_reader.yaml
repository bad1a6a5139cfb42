# Bind this to whatever scrapes the manager's metrics.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: parley-metrics-reader
rules:
- nonResourceURLs: [/metrics]
  verbs: [get]
