image:
  # Where you pushed the image. The default is its name when it is imported on a node.
  repository: localhost/lastcall
  # The chart's appVersion unless set.
  tag: ""
  # Such as sha256:..., which wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Log and report what would be done, and change nothing.
observeOnly: false

# The keys of config.toml, as YAML:
#   config:
#     rebalance: {action: cordon}
config: {}

# Webhooks whose URL is in a Secret of this namespace:
#   - {secretName: slack, key: url, format: slack, outcomes: [forced, incomplete]}
webhooks: []

# More configuration, as TOML in Secrets: for a webhook whose headers or body hold a secret.
#   - {secretName: pagerduty, key: webhook.toml}
configSecrets: []

# More variables for the agent, such as HTTPS_PROXY, in the form of a container's env.
env: []

# Without it, the instance's metadata hop limit must be at least 2.
hostNetwork: true
# The node's own resolver, as the cluster's DNS pods may be among those being drained.
dnsPolicy: Default

serviceAccount:
  create: true
  # The release's name unless set.
  name: ""
  annotations: {}
rbac:
  create: true
# Keeps each pod's writes to its own Node and that Node's pods. It needs Kubernetes 1.30.
admissionPolicy:
  enabled: true

# Use the kubelet's credentials, and create no service account, RBAC or admission policy.
# The paths are on the host. The defaults are those of EKS on Amazon Linux 2023.
nodeIdentity:
  enabled: false
  kubeconfig: /var/lib/kubelet/kubeconfig
  # The folders of the files that it names.
  folders: [/etc/kubernetes/pki]

# For /metrics and the probes.
metrics:
  port: 9420
  # 127.0.0.1 unless set; 0.0.0.0 with a PodMonitor or with no hostNetwork. An IPv6 cluster then needs "::".
  address: ""

# These two need the Prometheus operator.
podMonitor:
  enabled: false
  interval: 15s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# Hook programs count towards the limit.
resources:
  requests: {cpu: 10m, memory: 32Mi}
  limits: {memory: 128Mi}

# Root owns the folders on the host. A hook with a `user` needs the capabilities SETUID, SETGID and KILL.
securityContext:
  runAsUser: 0
  runAsGroup: 0
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
  seccompProfile: {type: RuntimeDefault}

# A pod that is deleted during a drain first finishes it, for up to this long. A Spot notice gives 120 s.
terminationGracePeriodSeconds: 130

priorityClassName: system-node-critical
tolerations:
  - operator: Exists
nodeSelector:
  kubernetes.io/os: linux
# Fargate and hybrid nodes have no instance metadata, and Auto Mode drains its own nodes.
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions:
            - {key: eks.amazonaws.com/compute-type, operator: NotIn, values: [fargate, hybrid, auto]}

# There is no maxSurge, as a node runs one agent at a time.
updateStrategy:
  type: RollingUpdate
  rollingUpdate: {maxUnavailable: 10%}

podLabels: {}
podAnnotations:
  # Cluster Autoscaler would evict the agent just before the scale-in that it is there for.
  cluster-autoscaler.kubernetes.io/enable-ds-eviction: "false"

# For hook programs.
extraVolumes: []
extraVolumeMounts: []
