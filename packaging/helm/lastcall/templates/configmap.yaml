apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "lastcall.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "lastcall.labels" . | nindent 4 }}
data:
  chart.toml: | {{- include "lastcall.config" . | trim | nindent 4 }}
