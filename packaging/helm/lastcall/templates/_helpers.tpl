{{- define "lastcall.name" -}}
{{- ternary .Release.Name (print .Release.Name "-lastcall") (contains "lastcall" .Release.Name) -}}
{{- end }}

{{/* `lastcall doctor` knows the chart's pods by the first label. */}}
{{- define "lastcall.selector" -}}
app.kubernetes.io/name: lastcall
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{- define "lastcall.labels" -}}
{{ include "lastcall.selector" . }}
app.kubernetes.io/version: {{ quote .Chart.AppVersion }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "lastcall.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (include "lastcall.name" .) -}}
{{- end }}

{{- define "lastcall.image" -}}
{{- with .Values.image -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end -}}
{{- end }}

{{/* The agent's configuration: the value `config`, and what the other values add to it. */}}
{{- define "lastcall.config" -}}
{{- $config := deepCopy (.Values.config | default dict) -}}
{{- $local := and .Values.hostNetwork (not .Values.podMonitor.enabled) -}}
{{- $address := .Values.metrics.address | default (ternary "127.0.0.1" "0.0.0.0" $local) | replace "::" "[::]" -}}
{{- $added := dict "metrics" (dict "listen" (printf "%s:%d" $address (int .Values.metrics.port))) -}}
{{- if .Values.observeOnly -}}
  {{- $_ := set $added "agent" (dict "observe_only" true) -}}
{{- end -}}
{{- if .Values.nodeIdentity.enabled -}}
  {{- $_ := set $added "kubernetes" (dict "kubeconfig" .Values.nodeIdentity.kubeconfig) -}}
{{- end -}}
{{- range $index, $webhook := .Values.webhooks -}}
  {{- $entry := set (omit $webhook "secretName" "key") "url_file" (printf "/etc/lastcall/config.d/webhook-%d.url" $index) -}}
  {{- $_ := set $config "webhook" (append ($config.webhook | default list) $entry) -}}
{{- end -}}
{{- toToml (mergeOverwrite $config $added) -}}
{{- end }}
