{{- define "snug.release" -}}
app.kubernetes.io/name: snug
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Nothing, for the namespace's default. */}}
{{- define "snug.serviceAccount" -}}
{{ .Values.serviceAccount.name | default (ternary .Release.Name "" .Values.serviceAccount.create) }}
{{- end }}

{{/* A scalar as a quoted string. `quote` alone would write a million as 1e+06. */}}
{{- define "snug.text" -}}
{{ kindIs "string" . | ternary . (toJson .) | quote }}
{{- end }}

{{/* These take a list of the root context and a part's name. */}}
{{- define "snug.selector" -}}
{{ include "snug.release" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "snug.name" -}}
{{ (first .).Release.Name | trunc 46 | trimSuffix "-" }}-{{ last . }}
{{- end }}

{{- define "snug.metadata" -}}
metadata:
  name: {{ include "snug.name" . }}
  labels: {{- include "snug.selector" . | nindent 4 }}
{{- end }}

{{/* A part's settings, as a YAML map. */}}
{{- define "snug.env" -}}
{{- $root := first . }}
{{- $values := $root.Values }}
SNUG_OPS_ADDR: "[::]:9464"
SNUG_LOG_FORMAT: json
{{- if $values.tls.caSecret }}
SNUG_TLS_CA_FILE: /run/secrets/snug-ca/ca.crt
{{- end }}
{{- if eq (last .) "gateway" }}
SNUG_HTTP_ADDR: "[::]:4000"
SNUG_SHUTDOWN_DELAY_SECONDS: "5"
{{- range $service := list "throttle" "platform-limiter" "meter" }}
SNUG_{{ $service | upper | replace "-" "_" }}_URL: http{{ if $values.tls.existingSecret }}s{{ end }}://{{ include "snug.name" (list $root $service) }}:50051
{{- end }}
{{- else }}
SNUG_GRPC_ADDR: "[::]:50051"
# A disruption budget counts a new pod as soon as it is ready, but cached DNS can hide it from the gateway for 30 seconds.
SNUG_SHUTDOWN_DELAY_SECONDS: "35"
SNUG_DATABASE_URL_FILE: {{ $values.secretMountPath }}/database-url
{{- if ne (last .) "meter" }}
SNUG_REDIS_URL_FILE: {{ $values.secretMountPath }}/redis-url
SNUG_REDIS_CLUSTER: {{ $values.redisCluster | quote }}
{{- end }}
{{- if $values.jwks.url }}
SNUG_JWT_JWKS_URL: {{ $values.jwks.url | quote }}
SNUG_JWT_ISSUER: {{ required "jwks.url needs jwks.issuer" $values.jwks.issuer | quote }}
SNUG_JWT_AUDIENCE: {{ required "jwks.url needs jwks.audience" $values.jwks.audience | quote }}
{{- else }}
SNUG_JWT_SECRET_FILE: {{ $values.secretMountPath }}/jwt-secret
{{- end }}
{{- if $values.tls.existingSecret }}
SNUG_TLS_CERT_FILE: /run/secrets/snug-tls/tls.crt
SNUG_TLS_KEY_FILE: /run/secrets/snug-tls/tls.key
{{- end }}
{{- end }}
{{- end }}
