apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "fleetgate.name" . }}
  labels: {{- include "fleetgate.labels" . | nindent 4 }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
