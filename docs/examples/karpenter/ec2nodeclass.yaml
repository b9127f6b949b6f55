# Installs the package on Karpenter's nodes. Fill in the cluster, the role, the bucket and the two checksums, and let
# the role read the packages with s3:GetObject.
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: lastcall
spec:
  role: KarpenterNodeRole-my-cluster
  amiSelectorTerms:
    - alias: al2023@latest
  subnetSelectorTerms:
    - tags: {karpenter.sh/discovery: my-cluster}
  securityGroupSelectorTerms:
    - tags: {karpenter.sh/discovery: my-cluster}
  # Karpenter adds its own NodeConfig. One NodePool can launch either architecture.
  userData: |
    #!/bin/sh
    set -eu
    arch=$(uname -m)
    case $arch in
      x86_64) sha256=SHA256_OF_X86_64 ;;
      aarch64) sha256=SHA256_OF_AARCH64 ;;
    esac
    package=$(mktemp -d)/lastcall.rpm
    aws s3 cp "s3://my-packages/lastcall-0.1.0-1.$arch.rpm" "$package"
    echo "$sha256  $package" | sha256sum --check
    rpm -U --replacepkgs "$package"
