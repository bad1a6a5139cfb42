apiVersion: apps/v1
kind: Deployment
metadata:
  name: parley
  namespace: parley-system
spec:
  # While no replica answers, no namespace in the cluster finishes deleting.
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: parley
      app.kubernetes.io/component: manager
  template:
    metadata:
      labels:
        app.kubernetes.io/name: parley
        app.kubernetes.io/component: manager
    spec:
      serviceAccountName: parley
      enableServiceLinks: false
      # A stopping replica finishes its open turns, and the default turnTimeout is ten minutes.
      terminationGracePeriodSeconds: 660
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: parley
            app.kubernetes.io/component: manager
      containers:
      - name: manager
        image: parley:dev
        args:
        - --drain-timeout=630s
        env:
        - name: PARLEY_DATABASE_URL
          valueFrom:
            secretKeyRef: {name: parley-database, key: url}
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef: {fieldPath: metadata.namespace}
        ports:
        - {name: chat, containerPort: 8443}
        - {name: webhooks, containerPort: 9443}
        - {name: metrics, containerPort: 8080}
        - {name: health, containerPort: 8081}
        startupProbe:
          httpGet: {path: /healthz, port: health}
          periodSeconds: 2
          failureThreshold: 90
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          timeoutSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          periodSeconds: 2
          timeoutSeconds: 2
        lifecycle:
          # Gives the Service time to stop sending new connections here.
          preStop:
            sleep: {seconds: 5}
        resources:
          requests: {cpu: 100m, memory: 256Mi}
          limits: {memory: 1Gi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: tmp, mountPath: /tmp}
      volumes:
      - name: tmp
        emptyDir: {sizeLimit: 16Mi}
