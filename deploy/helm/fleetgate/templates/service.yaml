apiVersion: v1
kind: Service
metadata:
  name: {{ include "fleetgate.name" . }}
  labels: {{- include "fleetgate.labels" . | nindent 4 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "fleetgate.labels" . | nindent 4 }}
    app.kubernetes.io/component: api
  # Not the metrics port, which asks for no token.
  ports:
    - {name: {{ ternary "http" "https" (empty .Values.tls.secretName) }}, port: 8080, targetPort: http}
    - {name: {{ ternary "grpc" "tls-grpc" (empty .Values.tls.secretName) }}, port: 9090, targetPort: grpc}
