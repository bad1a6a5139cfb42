# A session, one agent in it, and a first message. Then:
#   kubectl wait --for=condition=Answered message/hello
#   kubectl get message hello -o jsonpath='{.status.reply}'
apiVersion: parley.dev/v1alpha1
kind: Session
metadata:
  name: demo
---
apiVersion: parley.dev/v1alpha1
kind: AgentQueue
metadata:
  name: demo-po
spec:
  session: demo
  agent: po
---
apiVersion: parley.dev/v1alpha1
kind: Message
metadata:
  name: hello
spec:
  session: demo
  agent: po
  text: Hello. What should we build first?
  language: en
