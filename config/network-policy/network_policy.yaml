apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: parley
  namespace: parley-system
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: parley
      app.kubernetes.io/component: manager
  policyTypes: [Ingress, Egress]
  ingress:
  # The API server calls both ports, from addresses that differ by cluster.
  - ports: [{port: chat}, {port: webhooks}]
  - ports: [{port: metrics}]
    from:
    - namespaceSelector:
        matchLabels: {parley.dev/metrics: enabled}
  egress:
  # DNS may be served from a link-local address, and some network plugins match the API server by port only.
  - ports: [{port: 53, protocol: UDP}, {port: 53}, {port: 443}, {port: 6443}]
  # Postgres and agents may be anywhere but on the link, where cloud metadata services are.
  - to:
    - namespaceSelector: {}
    - ipBlock: {cidr: 0.0.0.0/0, except: [169.254.0.0/16]}
    - ipBlock: {cidr: "::/0", except: ["fe80::/10"]}
