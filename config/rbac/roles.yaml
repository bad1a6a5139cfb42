# The roles for people and applications. Each includes the one before it.
# Grant them in a namespace with a RoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: parley-viewer
rules:
# Read, and keep a session alive.
- apiGroups: [parley.dev]
  resources: [sessions, agentqueues, messages, agentbackends]
  verbs: [get, list, watch]
- apiGroups: [chat.parley.dev]
  resources: [sessions/log, sessions/state, sessions/transcript, sessions/messages, sessions/files, sessions/permissions]
  verbs: [get]
- apiGroups: [chat.parley.dev]
  resources: [sessions/heartbeat]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: parley-developer
rules:
# Read, and keep a session alive.
- apiGroups: [parley.dev]
  resources: [sessions, agentqueues, messages, agentbackends]
  verbs: [get, list, watch]
- apiGroups: [chat.parley.dev]
  resources: [sessions/log, sessions/state, sessions/transcript, sessions/messages, sessions/files, sessions/permissions]
  verbs: [get]
- apiGroups: [chat.parley.dev]
  resources: [sessions/heartbeat]
  verbs: [create]
# Converse. Only its sender can cancel, edit or delete a pending message.
- apiGroups: [parley.dev]
  resources: [sessions, agentqueues]
  verbs: [create, update, patch]
- apiGroups: [parley.dev]
  resources: [messages]
  verbs: [create, update, patch, delete]
- apiGroups: [chat.parley.dev]
  resources: [sessions/messages]
  verbs: [create, patch, delete]
- apiGroups: [chat.parley.dev]
  resources: [sessions/stop, sessions/continue, sessions/decision, sessions/handoffs, sessions/files]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: parley-maintainer
rules:
# Read, and keep a session alive.
- apiGroups: [parley.dev]
  resources: [sessions, agentqueues, messages, agentbackends]
  verbs: [get, list, watch]
- apiGroups: [chat.parley.dev]
  resources: [sessions/log, sessions/state, sessions/transcript, sessions/messages, sessions/files, sessions/permissions]
  verbs: [get]
- apiGroups: [chat.parley.dev]
  resources: [sessions/heartbeat]
  verbs: [create]
# Converse. Only its sender can cancel, edit or delete a pending message.
- apiGroups: [parley.dev]
  resources: [sessions, agentqueues]
  verbs: [create, update, patch]
- apiGroups: [parley.dev]
  resources: [messages]
  verbs: [create, update, patch, delete]
- apiGroups: [chat.parley.dev]
  resources: [sessions/messages]
  verbs: [create, patch, delete]
- apiGroups: [chat.parley.dev]
  resources: [sessions/stop, sessions/continue, sessions/decision, sessions/handoffs, sessions/files]
  verbs: [create]
# Reopen, activate execution, raise budgets and delete.
- apiGroups: [parley.dev]
  resources: [sessions]
  verbs: [reopen, execute, budget]
- apiGroups: [parley.dev]
  resources: [sessions, agentqueues, messages]
  verbs: [delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: parley-admin
rules:
# Read, and keep a session alive.
- apiGroups: [parley.dev]
  resources: [sessions, agentqueues, messages, agentbackends]
  verbs: [get, list, watch]
- apiGroups: [chat.parley.dev]
  resources: [sessions/log, sessions/state, sessions/transcript, sessions/messages, sessions/files, sessions/permissions]
  verbs: [get]
- apiGroups: [chat.parley.dev]
  resources: [sessions/heartbeat]
  verbs: [create]
# Converse. Only its sender can cancel, edit or delete a pending message.
- apiGroups: [parley.dev]
  resources: [sessions, agentqueues]
  verbs: [create, update, patch]
- apiGroups: [parley.dev]
  resources: [messages]
  verbs: [create, update, patch, delete]
- apiGroups: [chat.parley.dev]
  resources: [sessions/messages]
  verbs: [create, patch, delete]
- apiGroups: [chat.parley.dev]
  resources: [sessions/stop, sessions/continue, sessions/decision, sessions/handoffs, sessions/files]
  verbs: [create]
# Reopen, activate execution, raise budgets and delete.
- apiGroups: [parley.dev]
  resources: [sessions]
  verbs: [reopen, execute, budget]
- apiGroups: [parley.dev]
  resources: [sessions, agentqueues, messages]
  verbs: [delete, deletecollection]
# Connect agents, erase text and purge logs.
- apiGroups: [parley.dev]
  resources: [agentbackends]
  verbs: [create, update, patch, delete, deletecollection]
- apiGroups: [parley.dev]
  resources: [sessions]
  verbs: [purge]
- apiGroups: [chat.parley.dev]
  resources: [sessions/erasures, logs/erasures]
  verbs: [create]
- apiGroups: [chat.parley.dev]
  resources: [logs/log, logs/state, logs/transcript, logs/files]
  verbs: [get]
- apiGroups: [chat.parley.dev]
  resources: [logs]
  verbs: [list, delete]
---
# For agents: it stands apart from the others, and reads no log. In a role of your own, resourceNames
# confines the first two rules to one AgentBackend.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: parley-agent
rules:
- apiGroups: [chat.parley.dev]
  resources: [backends/claims]
  verbs: [create]
# A run's token is needed too.
- apiGroups: [chat.parley.dev]
  resources: [backends/runs]
  verbs: [create, get]
# Only as an agent whose backend it may claim from.
- apiGroups: [chat.parley.dev]
  resources: [sessions/posts]
  verbs: [create]
