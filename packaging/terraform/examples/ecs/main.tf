# An ECS cluster whose capacity provider scales a Spot group.

data "aws_partition" "this" {}

resource "aws_ecs_cluster" "this" {
  name = "jobs"
}

module "spot" {
  source = "../../group"

  name       = "jobs-spot"
  min_size   = 0
  max_size   = 40
  image_id   = var.image_id
  subnet_ids = var.subnet_ids

  instance_requirements = {
    vcpu_count = { min = 4, max = 8 }
    memory_mib = { min = 16384 }
  }

  policy_arns = [
    "arn:${data.aws_partition.this.partition}:iam::aws:policy/service-role/AmazonEC2ContainerServiceforEC2Role",
  ]

  user_data_parts = [{
    content_type = "text/x-shellscript"
    content      = "#!/bin/sh\necho ECS_CLUSTER=${aws_ecs_cluster.this.name} >>/etc/ecs/ecs.config\n"
  }]

  # ECS adds this tag itself; naming it keeps the next plan from removing it.
  tags = { AmazonECSManaged = "" }

  lastcall = {
    package     = var.package
    ecs_cluster = aws_ecs_cluster.this.name
  }
}

resource "aws_ecs_capacity_provider" "spot" {
  name = module.spot.name

  auto_scaling_group_provider {
    auto_scaling_group_arn = module.spot.arn

    # Scale-in protection would keep Capacity Rebalancing from ending an instance at risk.
    managed_termination_protection = "DISABLED"

    managed_scaling {
      status          = "ENABLED"
      target_capacity = 90
    }
  }
}

resource "aws_ecs_cluster_capacity_providers" "this" {
  cluster_name       = aws_ecs_cluster.this.name
  capacity_providers = [aws_ecs_capacity_provider.spot.name]
}
