{{- /* What values.schema.json cannot check, or cannot explain. This file makes no object. */ -}}
{{- $config := .Values.config | default dict }}
{{- if dig "metrics" "listen" "" $config }}
  {{- fail "config.metrics.listen: the probes use it too, so set metrics.address and metrics.port instead" }}
{{- end }}
{{- if dig "kubernetes" "node" "" $config }}
  {{- fail "config.kubernetes.node: each pod is told its own Node's name; remove it" }}
{{- end }}
{{- if and .Values.nodeIdentity.enabled (dig "kubernetes" "kubeconfig" "" $config) }}
  {{- fail "config.kubernetes.kubeconfig: with nodeIdentity.enabled, set nodeIdentity.kubeconfig instead" }}
{{- end }}
{{- if and .Values.nodeIdentity.enabled (dig "kubernetes" "taint" false $config) }}
  {{- fail "config.kubernetes.taint: a kubelet may not change taints; turn it off, or nodeIdentity.enabled" }}
{{- end }}
{{- range $key := list "systemd.units" "systemd.stop_first" "launch.units" }}
  {{- if dig (splitList "." $key | first) (splitList "." $key | last) list $config }}
    {{- fail (printf "config.%s: a pod does not reach the host's systemd; remove it, or use the package" $key) }}
  {{- end }}
{{- end }}
{{- if eq (dig "shutdown" "action" "" $config) "drain" }}
  {{- fail "config.shutdown.action: a pod does not see the host's shutdown; remove it, or use the package" }}
{{- end }}
{{- range $key := list "runAsUser" "runAsNonRoot" }}
  {{- if get $.Values.securityContext $key }}
    {{- fail (printf "securityContext.%s: only root can read the configuration and write the host's folders; remove it" $key) }}
  {{- end }}
{{- end }}
{{- range $name, $hook := $config.hook }}
  {{- if contains "/" $name }}
    {{- fail (printf "config.hook.%s: a hook needs a name that a file could have" $name) }}
  {{- end }}
  {{- if and (eq $hook.stage "launch") $hook.notices }}
    {{- fail (printf "config.hook.%s.notices: a launch hook runs for no notice; remove it" $name) }}
  {{- end }}
{{- end }}
{{- $webhooks := concat ($config.webhook | default list) (.Values.webhooks | default list) }}
{{- range $webhook := $webhooks }}
  {{- if and $webhook.outcomes $webhook.events (not (has "outcome" ($webhook.events | default list))) }}
    {{- fail "webhooks: one has outcomes, but no outcome is sent; add outcome to its events" }}
  {{- end }}
{{- end }}
{{- range splitList "\n" (include "lastcall.config" .) }}
  {{- if gt (len .) 4096 }}
    {{- fail (printf "config: %s is longer than the limit of 4096 bytes" (trim . | splitList " = " | first | trunc 60)) }}
  {{- end }}
{{- end }}
{{- if and (eq (.Values.metrics.address | default "") "127.0.0.1") (or .Values.podMonitor.enabled (not .Values.hostNetwork)) }}
  {{- fail "metrics.address: a PodMonitor, or the probes with no hostNetwork, cannot reach 127.0.0.1; remove it" }}
{{- end }}
{{- if not (or .Values.nodeIdentity.enabled .Values.serviceAccount.create .Values.serviceAccount.name) }}
  {{- fail "serviceAccount.name: with serviceAccount.create off, name the account to use" }}
{{- end }}
{{- range $key, $_ := include "lastcall.labels" . | fromYaml }}
  {{- if hasKey ($.Values.podLabels | default dict) $key }}
    {{- fail (printf "podLabels: the chart sets %s itself; remove it" $key) }}
  {{- end }}
{{- end }}
