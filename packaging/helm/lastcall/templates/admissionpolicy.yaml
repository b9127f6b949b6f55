{{- if and .Values.admissionPolicy.enabled (not .Values.nodeIdentity.enabled) }}
{{- if semverCompare "<1.30.0-0" .Capabilities.KubeVersion.Version }}
  {{- fail "admissionPolicy.enabled: it needs Kubernetes 1.30; turn it off, or turn nodeIdentity.enabled on" }}
{{- end }}
{{- $name := include "lastcall.name" . }}
# RBAC cannot say "only this pod's Node". The API server knows that Node from the pod's token.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "lastcall.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes, nodes/status, pods/status]}
      - {apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [pods]}
  matchConditions:
    - name: from-lastcall
      expression: request.userInfo.username == "system:serviceaccount:{{ .Release.Namespace }}:{{ include "lastcall.serviceAccount" . }}"
  variables:
    - name: own
      expression: request.userInfo.?extra[?"authentication.kubernetes.io/node-name"].orValue([])
    - name: target
      expression: 'request.resource.resource == "nodes" ? request.name : dyn(oldObject).spec.?nodeName.orValue("")'
  validations:
    - expression: variables.target in variables.own
      reason: Forbidden
      message: lastcall may change only the Node that its pod runs on, and that Node's pods
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "lastcall.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
