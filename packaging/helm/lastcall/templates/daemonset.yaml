{{- $config := .Values.config | default dict }}
{{- $stateDir := dig "agent" "state_dir" "/var/lib/lastcall" $config }}
{{- $runDir := dig "agent" "run_dir" "/run/lastcall" $config }}
{{- $node := .Values.nodeIdentity }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ include "lastcall.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "lastcall.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "lastcall.selector" . | nindent 6 }}
  updateStrategy: {{- toYaml .Values.updateStrategy | nindent 4 }}
  template:
    metadata:
      labels: {{- merge (include "lastcall.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- /* The checksum makes an upgrade replace the pods when their configuration changes. */}}
      {{- $checksum := dict "checksum/config" (include "lastcall.config" . | sha256sum) }}
      annotations: {{- merge $checksum (.Values.podAnnotations | default dict) | toYaml | nindent 8 }}
    spec:
      {{- if not $node.enabled }}
      serviceAccountName: {{ include "lastcall.serviceAccount" . | quote }}
      {{- end }}
      automountServiceAccountToken: {{ not $node.enabled }}
      enableServiceLinks: false
      {{- /* The sandbox is then PID 1, and reaps what a hook leaves behind. */}}
      shareProcessNamespace: true
      terminationGracePeriodSeconds: {{ int .Values.terminationGracePeriodSeconds }}
      {{- pick .Values "hostNetwork" "dnsPolicy" "priorityClassName" "nodeSelector" "affinity" "imagePullSecrets" | toYaml | nindent 6 }}
      {{- /* Whatever else is tolerated, a new pod must be able to go on with a drain. */}}
      tolerations:
        - {key: lastcall/draining, operator: Exists}
        - {key: ToBeDeletedByClusterAutoscaler, operator: Exists}
        {{- with .Values.tolerations }}{{ toYaml . | nindent 8 }}{{ end }}
      containers:
        - name: lastcall
          image: {{ include "lastcall.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [/usr/bin/lastcall, run]
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
            {{- with .Values.env }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: metrics, containerPort: {{ int .Values.metrics.port }}}
          {{- $host := ternary "host: 127.0.0.1, " "" .Values.hostNetwork }}
          readinessProbe:
            httpGet: { {{- $host }}port: metrics, path: /healthz}
            periodSeconds: 10
            timeoutSeconds: 5
          {{- /* Not /healthz: a restart does not fix the metadata service, and would interrupt a drain. */}}
          livenessProbe:
            httpGet: { {{- $host }}port: metrics, path: /metrics}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 4
            terminationGracePeriodSeconds: 5
          lifecycle:
            preStop:
              exec: {command: [/usr/bin/lastcall, wait-for-drain]}
          terminationMessagePolicy: FallbackToLogsOnError
          {{- pick .Values "resources" "securityContext" | toYaml | nindent 10 }}
          volumeMounts:
            - {name: config, mountPath: /etc/lastcall/config.d, readOnly: true}
            - {name: state, mountPath: {{ quote $stateDir }}}
            - {name: run, mountPath: {{ quote $runDir }}}
            - {name: tmp, mountPath: /tmp}
            {{- if $node.enabled }}
            - {name: kubeconfig, mountPath: {{ quote $node.kubeconfig }}, readOnly: true}
            {{- range $index, $folder := $node.folders }}
            - {name: kubelet-{{ $index }}, mountPath: {{ quote $folder }}, readOnly: true}
            {{- end }}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - name: config
          projected:
            defaultMode: 256  # 0400
            sources:
              - configMap: {name: {{ include "lastcall.name" . }}}
              {{- /* A missing Secret must not keep the agent from starting. The agent reports it. */}}
              {{- range $index, $webhook := .Values.webhooks }}
              - secret:
                  name: {{ quote $webhook.secretName }}
                  optional: true
                  items: [{key: {{ quote $webhook.key }}, path: webhook-{{ $index }}.url}]
              {{- end }}
              {{- range $index, $file := .Values.configSecrets }}
              - secret:
                  name: {{ quote $file.secretName }}
                  optional: true
                  items: [{key: {{ quote $file.key }}, path: secret-{{ $index }}.toml}]
              {{- end }}
        - {name: state, hostPath: {path: {{ quote $stateDir }}, type: DirectoryOrCreate}}
        - {name: run, hostPath: {path: {{ quote $runDir }}, type: DirectoryOrCreate}}
        - {name: tmp, emptyDir: {medium: Memory}}
        {{- if $node.enabled }}
        - {name: kubeconfig, hostPath: {path: {{ quote $node.kubeconfig }}, type: File}}
        {{- range $index, $folder := $node.folders }}
        - {name: kubelet-{{ $index }}, hostPath: {path: {{ quote $folder }}, type: Directory}}
        {{- end }}
        {{- end }}
        {{- with .Values.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
