apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- parley.dev_agentbackends.yaml
- parley.dev_agentqueues.yaml
- parley.dev_messages.yaml
- parley.dev_sessions.yaml
