# For the Prometheus Operator, and for a Grafana that loads labelled ConfigMaps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: parley-system
resources:
- alerts.yaml
- service_monitor.yaml
configMapGenerator:
- name: parley-dashboard
  files: [parley.json=dashboard.json]
  options:
    disableNameSuffixHash: true
    labels: {grafana_dashboard: "1"}
