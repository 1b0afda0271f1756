# The only pod that holds the owner's password.
apiVersion: batch/v1
kind: Job
metadata:
  name: causelog-migrate
spec:
  ttlSecondsAfterFinished: 600 # a Job cannot be changed, so it has to be gone before the next upgrade
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      initContainers:
        - name: migrate
          image: causelog:0.2.0
          args: [migrate]
          env:
            - name: CAUSELOG_DB
              valueFrom: { secretKeyRef: { name: causelog-owner, key: url } }
            - { name: CAUSELOG_DB_PASSWORD_FILE, value: /run/secrets/owner/password }
          volumeMounts:
            - { name: home, mountPath: /var/lib/causelog }
            - { name: owner, mountPath: /run/secrets/owner, readOnly: true }
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
      containers:
        - name: grants
          image: postgres:15
          command: [psql, $(DATABASE), --file, /sql/grants.sql]
          env:
            - name: DATABASE
              valueFrom: { secretKeyRef: { name: causelog-owner, key: url } }
            - name: PGPASSWORD
              valueFrom: { secretKeyRef: { name: causelog-owner, key: password } }
          volumeMounts:
            - { name: sql, mountPath: /sql, readOnly: true }
            - { name: owner, mountPath: /run/secrets/owner, readOnly: true }
          resources:
            requests: { cpu: 50m, memory: 32Mi }
            limits: { memory: 128Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
      volumes:
        - { name: home, emptyDir: {} }
        - { name: sql, configMap: { name: causelog-sql } }
        - { name: owner, secret: { secretName: causelog-owner, defaultMode: 0440 } }
