apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: parley
  namespace: parley-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: parley
      app.kubernetes.io/component: manager
