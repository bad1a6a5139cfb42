# Seven agents that share one session. Each after the first joins only by an accepted handoff:
#   ideation → product-owner → architect → dev-lead → ux → staff → infra
# All of them point at the demo agent of `make dev`. Point them at your own agents: any of the five
# protocols will do, and they can be mixed.
apiVersion: v1
kind: Secret
metadata:
  name: team-agent
stringData:
  # The demo agent's published key. Make your own for any other agent.
  key: whsec_YSBzYW1wbGUga2V5IHRoYXQgZ3VhcmRzIG5vdGhpbmc=
---
apiVersion: parley.dev/v1alpha1
kind: AgentBackend
metadata:
  name: ideation
spec:
  webhook:
    url: http://127.0.0.1:8089/turn
    signingSecretRef: {name: team-agent, key: key}
---
apiVersion: parley.dev/v1alpha1
kind: AgentBackend
metadata:
  name: product-owner
spec:
  requiresHandoff: true
  webhook:
    url: http://127.0.0.1:8089/turn
    signingSecretRef: {name: team-agent, key: key}
---
apiVersion: parley.dev/v1alpha1
kind: AgentBackend
metadata:
  name: architect
spec:
  requiresHandoff: true
  webhook:
    url: http://127.0.0.1:8089/turn
    signingSecretRef: {name: team-agent, key: key}
---
apiVersion: parley.dev/v1alpha1
kind: AgentBackend
metadata:
  name: dev-lead
spec:
  requiresHandoff: true
  webhook:
    url: http://127.0.0.1:8089/turn
    signingSecretRef: {name: team-agent, key: key}
---
apiVersion: parley.dev/v1alpha1
kind: AgentBackend
metadata:
  name: ux
spec:
  requiresHandoff: true
  webhook:
    url: http://127.0.0.1:8089/turn
    signingSecretRef: {name: team-agent, key: key}
---
apiVersion: parley.dev/v1alpha1
kind: AgentBackend
metadata:
  name: staff
spec:
  requiresHandoff: true
  webhook:
    url: http://127.0.0.1:8089/turn
    signingSecretRef: {name: team-agent, key: key}
---
apiVersion: parley.dev/v1alpha1
kind: AgentBackend
metadata:
  name: infra
spec:
  requiresHandoff: true
  webhook:
    url: http://127.0.0.1:8089/turn
    signingSecretRef: {name: team-agent, key: key}
