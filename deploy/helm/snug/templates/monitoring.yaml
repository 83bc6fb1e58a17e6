{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "snug.name" (list $ "metrics") }}
  labels: {{ toJson .Values.serviceMonitor.labels }}
spec:
  selector:
    matchLabels: {{- include "snug.release" . | nindent 6 }}
  endpoints: [{ port: ops }]
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "snug.name" (list $ "alerts") }}
  labels: {{ toJson .Values.prometheusRule.labels }}
{{- $own := printf "namespace=%q" .Release.Namespace }}
{{- /* A ServiceMonitor labels each series with its Service, which tells two releases in one namespace apart. */}}
{{- if .Values.serviceMonitor.enabled }}
{{- $own = printf "%s, service=~%q" $own (include "snug.name" (list $ (keys .Values.parts | sortAlpha | join "|" | printf "(%s)"))) }}
{{- end }}
spec: {{- .Files.Get "files/alerts.yaml" | replace `namespace=~".*"` $own | nindent 2 }}
{{- end }}
{{- if .Values.grafanaDashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "snug.name" (list $ "dashboard") }}
  labels: {{ toJson .Values.grafanaDashboard.labels }}
data:
  snug.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
