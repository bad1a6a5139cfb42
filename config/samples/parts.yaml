# A message with more than text, for the session in quickstart/.
apiVersion: parley.dev/v1alpha1
kind: Message
metadata:
  name: order
spec:
  session: demo
  agent: po
  parts:
  - {type: text, text: "Why is this order late?"}
  - {type: data, name: order, data: {id: 7, items: [kettle]}}
  - {type: file, name: invoice.pdf, url: "https://shop.example/invoices/7.pdf"}   # or the fileId of an upload
  metadata: {page: /orders/7}
