# A session that closes when it is left and has a budget, with a queue that waits for bursts to end.
# It uses the AgentBackend po, as in quickstart/agent.yaml.
apiVersion: parley.dev/v1alpha1
kind: Session
metadata:
  name: support
spec:
  type: Advisory
  project: shop
  idleTimeout: 30m
  tokenBudget: 200000
---
apiVersion: parley.dev/v1alpha1
kind: AgentQueue
metadata:
  name: support-po
spec:
  session: support
  agent: po
  maxPending: 5
  batch: SameSender
  debounce: {quiet: 2s, maxWait: 10s}
  pendingTimeout: 1h
  approvalTimeout: 15m
