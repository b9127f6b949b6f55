data "aws_partition" "this" {}
data "aws_region" "this" {}
data "aws_caller_identity" "this" {}

locals {
  arn = {
    for service in ["autoscaling", "ecs", "elasticloadbalancing"] : service =>
    "arn:${data.aws_partition.this.partition}:${service}:${data.aws_region.this.region}:${data.aws_caller_identity.this.account_id}"
  }

  group_statements = [
    {
      Sid      = "FindOwnGroup"
      Action   = ["autoscaling:DescribeAutoScalingInstances", "autoscaling:DescribeLifecycleHooks"]
      Resource = ["*"]
    },
    {
      Sid      = "HoldOwnLifecycleHooks"
      Action   = ["autoscaling:CompleteLifecycleAction", "autoscaling:RecordLifecycleActionHeartbeat"]
      Resource = ["${local.arn.autoscaling}:autoScalingGroup:*:autoScalingGroupName/${var.group_name}"]
    },
  ]

  load_balancer_statements = !var.load_balancer ? [] : [
    {
      Sid      = "FindTargets"
      Action   = ["autoscaling:DescribeAutoScalingGroups", "elasticloadbalancing:DescribeTargetHealth"]
      Resource = tolist(["*"])
    },
    {
      Sid      = "LeaveTargetGroups"
      Action   = ["elasticloadbalancing:DeregisterTargets", "elasticloadbalancing:RegisterTargets"]
      Resource = tolist(coalescelist(var.target_group_arns, ["${local.arn.elasticloadbalancing}:targetgroup/*"]))
    },
  ]

  ecs_statements = var.ecs_cluster == null ? [] : [
    {
      Sid      = "DrainContainerInstance"
      Action   = tolist(["ecs:DescribeContainerInstances", "ecs:UpdateContainerInstancesState"])
      Resource = ["${local.arn.ecs}:container-instance/${var.ecs_cluster}/*"]
    },
    {
      Sid      = "StopTasks"
      Action   = tolist(["ecs:StopTask"])
      Resource = ["${local.arn.ecs}:task/${var.ecs_cluster}/*"]
    },
  ]

  doctor_statements = !var.doctor ? [] : [
    {
      Sid = "Doctor"
      Action = [
        "autoscaling:DescribeAutoScalingGroups",
        "ec2:DescribeFleets",
        "ec2:DescribeSpotFleetRequests",
        "ec2:DescribeTags",
        "ec2:GetInstanceTypesFromInstanceRequirements",
      ]
      Resource = ["*"]
    },
  ]

  # The one statement that `lastcall policy` does not print: it is the installer's, not the agent's.
  package_statements = !try(startswith(var.package.location, "s3://"), false) ? [] : [
    {
      Sid      = "FetchPackage"
      Action   = ["s3:GetObject"]
      Resource = ["arn:${data.aws_partition.this.partition}:s3:::${trimprefix(var.package.location, "s3://")}"]
    },
  ]

  statements = concat(
    local.group_statements,
    local.load_balancer_statements,
    local.ecs_statements,
    local.doctor_statements,
    local.package_statements,
  )
}

resource "aws_iam_role_policy" "this" {
  # Groups may share a role, and a group's name may hold characters that a policy's may not.
  name = substr("lastcall-${replace(var.group_name, "/[^\\w+=,.@-]/", "_")}", 0, 128)
  role = var.role_name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [for statement in local.statements : merge(statement, { Effect = "Allow" })]
  })
}
