{{- if .Values.networkPolicy.enabled }}
{{- range $name, $_ := .Values.parts }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "snug.metadata" (list $ $name) }}
spec:
  podSelector:
    matchLabels: {{- include "snug.selector" (list $ $name) | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- with $.Values.networkPolicy.scrapers }}
    - ports: [{ port: ops }]
      from: {{ toJson . }}
    {{- end }}
    {{- if eq $name "gateway" }}
    - ports: [{ port: http }]
    {{- else }}
    - ports: [{ port: grpc }]
      from:
        - podSelector:
            matchLabels: {{- include "snug.selector" (list $ "gateway") | nindent 14 }}
        {{- /* The limiter believes what its caller says of a client, so only the gateway may call it. */}}
        {{- range ternary list $.Values.networkPolicy.grpcClients (eq $name "platform-limiter") }}
        - {{ toJson . }}
        {{- end }}
    {{- end }}
{{- end }}
{{- end }}
{{- with .Values.ingress }}
{{- if .enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
{{ include "snug.metadata" (list $ "gateway") }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ . }}
  {{- end }}
  {{- if .tlsSecret }}
  tls: [{ hosts: [{{ .host | quote }}], secretName: {{ .tlsSecret | quote }} }]
  {{- end }}
  rules:
    - host: {{ required "ingress.host is required" .host | quote }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: {{ include "snug.name" (list $ "gateway") }}, port: { name: http } }
{{- end }}
{{- end }}
