{{- if .Values.prometheusRule.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "lastcall.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- merge (include "lastcall.labels" . | fromYaml) (.Values.prometheusRule.labels | default dict) | toYaml | nindent 4 }}
spec: {{- .Files.Get "files/alerts.yml" | trim | nindent 2 }}
{{- end }}
