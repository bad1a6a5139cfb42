# The demo agent that `make dev` runs. It needs no model and no account.
apiVersion: v1
kind: Secret
metadata:
  name: demo-agent
stringData:
  # The demo agent's published key. Make your own for any other agent.
  key: whsec_YSBzYW1wbGUga2V5IHRoYXQgZ3VhcmRzIG5vdGhpbmc=
---
apiVersion: parley.dev/v1alpha1
kind: AgentBackend
metadata:
  name: po
spec:
  webhook:
    url: http://127.0.0.1:8089/turn
    signingSecretRef: {name: demo-agent, key: key}
