apiVersion: v2
name: parley
description: Durable conversations for AI agents on Kubernetes
kubeVersion: ">=1.31.0-0"
# `make dist` sets both versions.
version: 0.0.0
appVersion: dev
