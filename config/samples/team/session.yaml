# One session for the agents in agents.yaml. With `make dev` running:
#   kubectl apply -f config/samples/team
#   kubectl parley send team --agent ideation --wait "A shop for used bicycles"
#   kubectl parley handoff team --agent ideation --to product-owner "Sell refurbished bicycles locally"
#   kubectl parley accept team --wait
# The demo agent asks for approval when a turn starts with "approve":
#   kubectl parley handoff team --agent product-owner --to dev-lead "Approve the plan: three services and one database"
#   kubectl parley accept team --wait
#   kubectl parley approve team --wait
apiVersion: parley.dev/v1alpha1
kind: Session
metadata:
  name: team
spec:
  project: bicycles
  idleTimeout: 8h
---
apiVersion: parley.dev/v1alpha1
kind: AgentQueue
metadata:
  name: team-ideation
spec:
  session: team
  agent: ideation
---
apiVersion: parley.dev/v1alpha1
kind: AgentQueue
metadata:
  name: team-product-owner
spec:
  session: team
  agent: product-owner
---
apiVersion: parley.dev/v1alpha1
kind: AgentQueue
metadata:
  name: team-architect
spec:
  session: team
  agent: architect
---
apiVersion: parley.dev/v1alpha1
kind: AgentQueue
metadata:
  name: team-dev-lead
spec:
  session: team
  agent: dev-lead
  approvalTimeout: 24h
---
apiVersion: parley.dev/v1alpha1
kind: AgentQueue
metadata:
  name: team-ux
spec:
  session: team
  agent: ux
---
apiVersion: parley.dev/v1alpha1
kind: AgentQueue
metadata:
  name: team-staff
spec:
  session: team
  agent: staff
---
apiVersion: parley.dev/v1alpha1
kind: AgentQueue
metadata:
  name: team-infra
spec:
  session: team
  agent: infra
