{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "lastcall.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- merge (include "lastcall.labels" . | fromYaml) (.Values.podMonitor.labels | default dict) | toYaml | nindent 4 }}
spec:
  # The alert rules expect job="lastcall", and name a host by `instance`.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {{- include "lastcall.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ .Values.podMonitor.interval }}
      relabelings:
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: instance}
{{- end }}
