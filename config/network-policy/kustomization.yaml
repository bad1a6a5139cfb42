apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- network_policy.yaml
labels:
- pairs:
    app.kubernetes.io/name: parley
