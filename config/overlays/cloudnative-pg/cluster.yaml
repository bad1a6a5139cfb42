apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  name: parley-postgres
  namespace: parley-system
spec:
  instances: 3
  postgresql:
    # An accepted message must survive a failover, so every commit waits for a standby.
    synchronous: {method: any, number: 1}
  bootstrap:
    initdb: {database: parley, owner: parley}
  storage: {size: 20Gi}
