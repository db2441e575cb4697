{{/* Short enough for the longest suffix, -migrate. */}}
{{- define "fleetgate.name" -}}
{{ ternary .Release.Name (printf "%s-fleetgate" .Release.Name) (contains "fleetgate" .Release.Name) | trunc 55 | trimSuffix "-" }}
{{- end }}

{{- define "fleetgate.labels" -}}
app.kubernetes.io/name: fleetgate
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The next three use dig, since an upgrade that reuses the values of an older chart lacks the newer ones. */}}
{{- define "fleetgate.createsServiceAccount" -}}
{{ ternary "true" "" (dig "create" true .Values.serviceAccount) }}
{{- end }}

{{- define "fleetgate.serviceAccount" -}}
{{- $name := dig "name" "" .Values.serviceAccount }}
{{- if include "fleetgate.createsServiceAccount" . }}
  {{- default (include "fleetgate.name" .) $name }}
{{- else }}
  {{- required "serviceAccount.name is required when serviceAccount.create is false" $name }}
{{- end }}
{{- end }}

{{/* The job's own account, or nothing if it uses one that exists. A first install runs the job before it makes the pods' account. */}}
{{- define "fleetgate.migrateServiceAccount" -}}
{{- if and (include "fleetgate.createsServiceAccount" .) (not (dig "serviceAccount" "name" "" .Values.migrate)) }}
  {{- include "fleetgate.serviceAccount" . }}-migrate
{{- end }}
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
{{- with .Values.sidecars }}
# Kubernetes stops such containers when the others have ended, so the migration job still finishes.
initContainers:
  {{- range . }}
  - {{ set (deepCopy .) "restartPolicy" "Always" | toJson }}
  {{- end }}
{{- end }}
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{/*
80% of the memory limit in a container's resources, in bytes, or nothing if it has none.
Without GOMEMLIMIT, Go lets the heap grow to twice what is in use before it collects garbage.
*/}}
{{- define "fleetgate.goMemoryLimit" -}}
{{- $quantity := (.limits | default dict).memory | default 0 | toString }}
{{- $unit := regexFind "[kKMGT]i?$" $quantity }}
{{- $units := dict "" 1 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 }}
{{- with mulf (trimSuffix $unit $quantity) (get $units $unit) 0.8 | int64 }}{{ . }}{{ end }}
{{- end }}

{{/* What all containers share. It takes a dict of Values, resources, and database, which says where the URL is. */}}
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
        name: {{ required "database.secretName is required: a Secret that holds the PostgreSQL URL" .database.secretName | quote }}
        key: {{ quote .database.key }}
  {{- $goMemoryLimit := include "fleetgate.goMemoryLimit" (default dict .resources) }}
  {{- range .Values.extraEnv }}
  - {{ toJson . }}
    {{- if eq .name "GOMEMLIMIT" }}{{ $goMemoryLimit = "" }}{{ end }}
  {{- end }}
  {{- with $goMemoryLimit }}
  - {name: GOMEMLIMIT, value: {{ quote . }}}
  {{- end }}
resources: {{ toJson .resources }}
{{- end }}

{{/* The flags that the API and the workers share. */}}
{{- define "fleetgate.args" -}}
{{- if not (or .Values.tokens.secretName .Values.oidc.issuer .Values.oidc.audience .Values.oidc.issuers) }}
  {{- fail "tokens.secretName, oidc.issuer or oidc.issuers is required: fleetgate does not start without authentication" }}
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
{{- if .issuers }}
- --oidc-config=/etc/fleetgate/oidc/oidc.json
{{- end }}
{{- if .consoleClientId }}
{{- if not (or .issuer .issuers) }}
  {{- fail "oidc.consoleClientId needs oidc.issuer or oidc.issuers" }}
{{- end }}
- {{ printf "--console-client-id=%s" .consoleClientId | quote }}
{{- end }}
{{- end }}
{{- if .Values.credentials.secretName }}
- --credentials-dir=/etc/fleetgate/credentials
{{- end }}
{{- with .Values.webhooks }}
{{- if .secretName }}
- --webhook-key-file=/etc/fleetgate/webhooks/webhook.key
{{- end }}
{{- range .allow }}
- {{ printf "--webhook-allow=%s" . | quote }}
{{- end }}
{{- end }}
{{- if .Values.tls.secretName }}
- --tls-cert=/etc/fleetgate/tls/tls.crt
- --tls-key=/etc/fleetgate/tls/tls.key
{{- end }}
{{- range .Values.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}
