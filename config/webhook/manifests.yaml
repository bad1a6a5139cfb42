# Every webhook fails closed, and none sees status updates. The manager injects caBundle.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: parley
webhooks:
- name: sessions.parley.dev
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: parley, namespace: parley-system, port: 9443, path: /sessions}
  failurePolicy: Fail
  sideEffects: None
  rules:
  - apiGroups: [parley.dev]
    apiVersions: [v1alpha1]
    resources: [sessions]
    operations: [CREATE, UPDATE]
  matchConditions:
  # Labels and finalizers can be changed while Parley is down.
  - name: spec-or-owner-is-new
    expression: >-
      request.operation == "CREATE" || object.spec != oldObject.spec ||
      object.metadata.?ownerReferences.orValue([]).exists(o, !(o in oldObject.metadata.?ownerReferences.orValue([])))
- name: messages.parley.dev
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: parley, namespace: parley-system, port: 9443, path: /messages}
  failurePolicy: Fail
  sideEffects: None
  rules:
  - apiGroups: [parley.dev]
    apiVersions: [v1alpha1]
    resources: [messages]
    operations: [CREATE, UPDATE]
  matchConditions:
  # Any update ties a Message that came before its Session to that Session's log.
  - name: spec-is-new-or-untied
    expression: >-
      request.operation == "CREATE" || object.spec != oldObject.spec ||
      !object.spec.?stamp.?logID.hasValue()
- name: agentqueues.parley.dev
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: parley, namespace: parley-system, port: 9443, path: /agentqueues}
  failurePolicy: Fail
  sideEffects: None
  rules:
  - apiGroups: [parley.dev]
    apiVersions: [v1alpha1]
    resources: [agentqueues]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: it-or-its-owner-is-new
    expression: >-
      request.operation == "CREATE" ||
      object.metadata.?ownerReferences.orValue([]).exists(o, !(o in oldObject.metadata.?ownerReferences.orValue([])))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: parley
webhooks:
- name: message-deletions.parley.dev
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: parley, namespace: parley-system, port: 9443, path: /message-deletions}
  failurePolicy: Fail
  sideEffects: NoneOnDryRun
  rules:
  - apiGroups: [parley.dev]
    apiVersions: [v1alpha1]
    resources: [messages]
    operations: [DELETE]
  matchConditions:
  # A message that has left the queue never returns to it.
  - name: may-be-pending
    expression: >-
      oldObject.?status.?phase.orValue("Waiting") in ["Waiting", "Queued"]
- name: agentbackends.parley.dev
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: parley, namespace: parley-system, port: 9443, path: /agentbackends}
  failurePolicy: Fail
  sideEffects: None
  rules:
  - apiGroups: [parley.dev]
    apiVersions: [v1alpha1]
    resources: [agentbackends]
    operations: [CREATE, UPDATE]
  matchConditions:
  # Only the spec can send a Secret somewhere new.
  - name: spec-is-new
    expression: >-
      request.operation == "CREATE" || object.spec != oldObject.spec
