{{- if and .Values.serviceAccount.create (not .Values.nodeIdentity.enabled) }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "lastcall.serviceAccount" . | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "lastcall.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
