apiVersion: apps/v1
kind: Deployment
metadata:
  name: causelog
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: { app.kubernetes.io/name: causelog }
  template:
    metadata:
      labels: { app.kubernetes.io/name: causelog }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # they would add CAUSELOG_ variables of their own
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: causelog }
      containers:
        - name: causelog
          image: causelog:0.2.0
          args: [serve, --host, 0.0.0.0, --port, "8787"]
          ports:
            - { name: http, containerPort: 8787 }
          env:
            - name: CAUSELOG_DB
              valueFrom: { secretKeyRef: { name: causelog-app, key: url } }
            - { name: CAUSELOG_DB_PASSWORD_FILE, value: /run/secrets/app/password }
            - { name: CAUSELOG_SIGNING_KEY, value: /run/secrets/signing/key.pem }
          volumeMounts:
            - { name: home, mountPath: /var/lib/causelog }
            - { name: tmp, mountPath: /tmp }
            - { name: app, mountPath: /run/secrets/app, readOnly: true }
            # The whole folder, so that a rotated key arrives without a restart.
            - { name: signing, mountPath: /run/secrets/signing, readOnly: true }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 30
          # Never /readyz: a restart does not mend a database that is down.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 2
          lifecycle:
            preStop:
              exec: { command: [sleep, "5"] } # until the Service has stopped sending here
          resources:
            requests: { cpu: 500m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
      volumes:
        - { name: home, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
        - { name: app, secret: { secretName: causelog-app, defaultMode: 0440 } }
        - { name: signing, secret: { secretName: causelog-signing, defaultMode: 0440 } }
---
apiVersion: v1
kind: Service
metadata:
  name: causelog
spec:
  selector: { app.kubernetes.io/name: causelog }
  ports:
    - { name: http, port: 8787, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: causelog
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: causelog }
