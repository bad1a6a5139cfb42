apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: parley
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: parley}
  endpoints:
  - port: metrics
    scheme: https
    # Prometheus's own token. Bind its ServiceAccount to the ClusterRole parley-metrics-reader.
    bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
    tlsConfig:
      serverName: parley.parley-system.svc
      ca:
        secret: {name: parley-tls, key: ca.crt}
