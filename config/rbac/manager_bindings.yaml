apiVersion: v1
kind: ServiceAccount
metadata:
  name: parley
  namespace: parley-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: parley-manager
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: parley-manager}
subjects:
- {kind: ServiceAccount, name: parley, namespace: parley-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: parley-manager
  namespace: parley-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: parley-manager}
subjects:
- {kind: ServiceAccount, name: parley, namespace: parley-system}
