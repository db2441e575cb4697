apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "fleetgate.name" . }}-migrate
  labels: {{- include "fleetgate.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 3
  template:
    metadata:
      labels:
        {{- include "fleetgate.labels" . | nindent 8 }}
        app.kubernetes.io/component: migrate
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      # It runs before the chart's ServiceAccount exists, so it has the namespace's default.
      restartPolicy: Never
      {{- include "fleetgate.pod" . | nindent 6 }}
      volumes: {{ toJson .Values.extraVolumes }}
      containers:
        - name: migrate
          {{- include "fleetgate.container" . | nindent 10 }}
          args: [migrate]
          resources: {{ toJson .Values.migrate.resources }}
          volumeMounts: {{ toJson .Values.extraVolumeMounts }}
