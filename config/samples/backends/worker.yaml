# An agent whose workers claim its turns. Run one with: kubectl parley work coder -- COMMAND
apiVersion: parley.dev/v1alpha1
kind: AgentBackend
metadata:
  name: coder
spec:
  worker:
    leaseTimeout: 30s
  turnTimeout: 2h
