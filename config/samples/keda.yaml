# Scales the Deployment of backends/worker.yaml's workers with KEDA, from Prometheus. Claimed turns count
# too, so that busy workers are not scaled away. It has not been run against KEDA.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: coder
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: coder
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: parley-agent}
subjects:
- {kind: ServiceAccount, name: coder}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: coder
spec:
  scaleTargetRef:
    name: coder   # give its pods a terminationGracePeriodSeconds as long as a turn
  minReplicaCount: 0
  maxReplicaCount: 20
  triggers:
  - type: prometheus
    metadata:
      serverAddress: http://prometheus.monitoring:9090
      query: sum(parley_worker_turns{backend_namespace="default", backend="coder"})
      threshold: "4"   # each worker's concurrency
