# Parley with a single Postgres pod that has no standby, backup or TLS.
# Both read the key "password" of the Secret parley-database.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../default
- postgres.yaml
patches:
- patch: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: parley, namespace: parley-system}
    spec:
      template:
        spec:
          containers:
          - name: manager
            env:
            - name: PARLEY_DATABASE_URL
              value: postgres://parley@parley-postgres/parley?sslmode=disable
              valueFrom: null
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef: {name: parley-database, key: password}
