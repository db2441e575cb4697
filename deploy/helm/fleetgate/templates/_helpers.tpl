{{/* Short enough for the longest suffix, -migrate. */}}
{{- define "fleetgate.name" -}}
{{ ternary .Release.Name (printf "%s-fleetgate" .Release.Name) (contains "fleetgate" .Release.Name) | trunc 55 | trimSuffix "-" }}
{{- end }}

{{- define "fleetgate.labels" -}}
app.kubernetes.io/name: fleetgate
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* What the specs of all pods share. */}}
{{- define "fleetgate.pod" -}}
automountServiceAccountToken: false
# A Service's variables would begin with FLEETGATE_, as the flags' do.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
nodeSelector: {{ toJson .Values.nodeSelector }}
tolerations: {{ toJson .Values.tolerations }}
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{/* What all containers share. */}}
{{- define "fleetgate.container" -}}
{{- $repository := required "image.repository is required: where you pushed the image" .Values.image.repository -}}
image: {{ printf "%s:%s" $repository (required "image.tag is required" .Values.image.tag) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
env:
  - name: FLEETGATE_DATABASE_URL
    valueFrom:
      secretKeyRef:
        name: {{ required "database.secretName is required: a Secret that holds the PostgreSQL URL" .Values.database.secretName | quote }}
        key: {{ quote .Values.database.key }}
  {{- range .Values.extraEnv }}
  - {{ toJson . }}
  {{- end }}
{{- end }}

{{/* The flags that the API and the workers share. */}}
{{- define "fleetgate.args" -}}
{{- if not (or .Values.tokens.secretName .Values.oidc.issuer .Values.oidc.audience) }}
  {{- fail "tokens.secretName or oidc.issuer is required: fleetgate does not start without authentication" }}
{{- end -}}
- --http-listen=0.0.0.0:8080
- --metrics-listen=0.0.0.0:9464
{{- range .Values.admins }}
- {{ printf "--admin=%s" . | quote }}
{{- else }}
  {{- fail "admins is required: at least one member, such as group:platform" }}
{{- end }}
{{- if .Values.tokens.secretName }}
- --token-file=/etc/fleetgate/tokens/tokens.yaml
{{- end }}
{{- with .Values.oidc }}
{{- if or .issuer .audience }}
- {{ required "oidc.issuer is required with oidc.audience" .issuer | printf "--oidc-issuer=%s" | quote }}
- {{ required "oidc.audience is required with oidc.issuer" .audience | printf "--oidc-audience=%s" | quote }}
- {{ printf "--oidc-subject-claim=%s" .subjectClaim | quote }}
- {{ printf "--oidc-groups-claim=%s" .groupsClaim | quote }}
{{- end }}
{{- end }}
{{- if .Values.credentials.secretName }}
- --credentials-dir=/etc/fleetgate/credentials
{{- end }}
{{- if .Values.tls.secretName }}
- --tls-cert=/etc/fleetgate/tls/tls.crt
- --tls-key=/etc/fleetgate/tls/tls.key
{{- end }}
{{- range .Values.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}
