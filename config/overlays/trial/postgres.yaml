apiVersion: v1
kind: Service
metadata:
  name: parley-postgres
  namespace: parley-system
spec:
  selector: {app.kubernetes.io/name: parley-postgres}
  ports:
  - {name: postgres, port: 5432}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: parley-postgres
  namespace: parley-system
spec:
  serviceName: parley-postgres
  selector:
    matchLabels: {app.kubernetes.io/name: parley-postgres}
  template:
    metadata:
      labels: {app.kubernetes.io/name: parley-postgres}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: postgres
        image: postgres:18
        env:
        - {name: POSTGRES_USER, value: parley}
        - name: POSTGRES_PASSWORD
          valueFrom:
            secretKeyRef: {name: parley-database, key: password}
        ports:
        - {name: postgres, containerPort: 5432}
        readinessProbe:
          exec:
            command: [pg_isready, --host=127.0.0.1, --username=parley]
        resources:
          requests: {cpu: 100m, memory: 256Mi}
          limits: {memory: 1Gi}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: data, mountPath: /var/lib/postgresql}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests: {storage: 5Gi}
