{{- $scheme := ternary "HTTP" "HTTPS" (empty .Values.tls.secretName) }}
{{- $volumes := .Values.extraVolumes }}
{{- $mounts := .Values.extraVolumeMounts }}
{{- /* Whole Secrets, without subPath, so that a renewed file reaches running pods. */}}
{{- range $name := list "tokens" "credentials" "tls" "webhooks" }}
  {{- with (get $.Values $name | default dict).secretName }}
    {{- $volumes = append $volumes (dict "name" $name "secret" (dict "secretName" . "defaultMode" 0440)) }}
    {{- $mounts = append $mounts (dict "name" $name "mountPath" (printf "/etc/fleetgate/%s" $name) "readOnly" true) }}
  {{- end }}
{{- end }}
{{- $annotations := deepCopy (default dict .Values.podAnnotations) }}
{{- with .Values.oidc.issuers }}
  {{- $volumes = append $volumes (dict "name" "oidc" "configMap" (dict "name" (printf "%s-oidc" (include "fleetgate.name" $)))) }}
  {{- $mounts = append $mounts (dict "name" "oidc" "mountPath" "/etc/fleetgate/oidc" "readOnly" true) }}
  {{- /* The file is read only at the start, so a change to it must replace the pods. */}}
  {{- $_ := set $annotations "checksum/oidc" (toJson . | sha256sum) }}
{{- end }}
{{- range $component := list "api" "worker" }}
{{- $own := get $.Values $component }}
{{- $labels := include "fleetgate.labels" $ | fromYaml | merge (dict "app.kubernetes.io/component" $component) | toJson }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "fleetgate.name" $ }}-{{ $component }}
  labels: {{ $labels }}
spec:
  replicas: {{ $own.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{ $labels }}
  template:
    metadata:
      labels: {{ merge (fromJson $labels) (default dict $.Values.podLabels) | toJson }}
      annotations: {{ toJson $annotations }}
    spec:
      serviceAccountName: {{ include "fleetgate.serviceAccount" $ | quote }}
      {{- include "fleetgate.pod" $ | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{ $labels }}
      volumes: {{ toJson $volumes }}
      containers:
        - name: {{ $component }}
          {{- include "fleetgate.container" (dict "Values" $.Values "database" $.Values.database "resources" $own.resources) | nindent 10 }}
          args:
            - serve
            {{- if eq $component "api" }}
            - --workers=0
            - --grpc-listen=0.0.0.0:9090
            {{- else }}
            - --workers={{ $own.concurrency }}
            {{- end }}
            {{- include "fleetgate.args" $ | nindent 12 }}
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9464}
            {{- if eq $component "api" }}
            - {name: grpc, containerPort: 9090}
          # Lets the Service drop the pod before it stops listening.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http, scheme: {{ $scheme }}}
            periodSeconds: 5
            timeoutSeconds: 5
          volumeMounts: {{ toJson $mounts }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "fleetgate.name" $ }}-{{ $component }}
  labels: {{ $labels }}
spec:
  maxUnavailable: 1
  # No pod is ready while the database is down, which must not block a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{ $labels }}
{{- end }}
