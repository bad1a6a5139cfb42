# An agent of your own; docs/agents.md has a complete one. Give it and Parley the same key:
#   kubectl create secret generic po --from-literal=key="whsec_$(openssl rand -base64 32)"
apiVersion: parley.dev/v1alpha1
kind: AgentBackend
metadata:
  name: po
spec:
  webhook:
    url: http://po.agents:8080/turn
    signingSecretRef: {name: po, key: key}
  turnTimeout: 5m
