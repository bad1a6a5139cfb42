# An Agent2Agent agent; this address is where kagent 1.x serves the agent k8s-agent of the namespace kagent.
apiVersion: parley.dev/v1alpha1
kind: AgentBackend
metadata:
  name: operator
spec:
  a2a:
    url: http://kagent-controller.kagent:8083/agents/kagent/k8s-agent
    # tokenSecretRef: {name: kagent, key: token}
