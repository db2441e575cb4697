{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "fleetgate.name" . }}
  labels: {{ merge (include "fleetgate.labels" . | fromYaml) .Values.podMonitor.labels | toJson }}
spec:
  selector:
    matchLabels: {{- include "fleetgate.labels" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
{{- end }}
