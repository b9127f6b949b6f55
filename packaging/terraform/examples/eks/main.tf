# Self-managed Spot nodes on Amazon Linux 2023. lastcall drains with the kubelet's identity, so the cluster needs
# nothing installed.

data "aws_partition" "this" {}

data "aws_eks_cluster" "this" {
  name = var.cluster_name
}

module "nodes" {
  source = "../../group"

  name               = "${var.cluster_name}-spot"
  min_size           = 1
  max_size           = 40
  image_id           = var.image_id
  subnet_ids         = var.subnet_ids
  security_group_ids = [data.aws_eks_cluster.this.vpc_config[0].cluster_security_group_id]
  root_volume        = { size = 50 }

  # Cluster Autoscaler takes all nodes of a group to be the same size.
  instance_requirements = {
    vcpu_count = { min = 4, max = 4 }
    memory_mib = { min = 16384, max = 16384 }
  }

  policy_arns = [
    for name in ["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryReadOnly"] :
    "arn:${data.aws_partition.this.partition}:iam::aws:policy/${name}"
  ]

  user_data_parts = [{
    content_type = "application/node.eks.aws"
    content = yamlencode({
      apiVersion = "node.eks.aws/v1alpha1"
      kind       = "NodeConfig"
      spec = {
        cluster = {
          name                 = var.cluster_name
          apiServerEndpoint    = data.aws_eks_cluster.this.endpoint
          certificateAuthority = data.aws_eks_cluster.this.certificate_authority[0].data
          cidr                 = data.aws_eks_cluster.this.kubernetes_network_config[0].service_ipv4_cidr
        }
      }
    })
  }]

  tags = { "kubernetes.io/cluster/${var.cluster_name}" = "owned" }

  lastcall = { package = var.package }
}

resource "aws_eks_access_entry" "nodes" {
  cluster_name  = var.cluster_name
  principal_arn = module.nodes.role_arn
  type          = "EC2_LINUX"
}
