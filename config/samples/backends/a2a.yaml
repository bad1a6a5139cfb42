# An Agent2Agent agent; this address is where kagent serves its agent k8s-agent.
apiVersion: parley.dev/v1alpha1
kind: AgentBackend
metadata:
  name: operator
spec:
  a2a:
    url: http://kagent-controller.kagent:8083/api/a2a/kagent/k8s-agent
    # tokenSecretRef: {name: kagent, key: token}
