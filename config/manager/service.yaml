apiVersion: v1
kind: Service
metadata:
  name: parley
  namespace: parley-system
spec:
  selector:
    app.kubernetes.io/name: parley
    app.kubernetes.io/component: manager
  ports:
  - {name: chat, port: 443, targetPort: chat}
  - {name: webhooks, port: 9443, targetPort: webhooks}
  - {name: metrics, port: 8080, targetPort: metrics}
---
# The manager fills this in, and injects its CA into the APIService and the webhook configurations.
apiVersion: v1
kind: Secret
metadata:
  name: parley-tls
  namespace: parley-system
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1alpha1.chat.parley.dev
spec:
  group: chat.parley.dev
  version: v1alpha1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {name: parley, namespace: parley-system, port: 443}
