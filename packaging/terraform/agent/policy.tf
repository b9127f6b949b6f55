data "aws_partition" "this" {}
data "aws_region" "this" {}
data "aws_caller_identity" "this" {}

# The group may be made in this same apply. Reading it through this resource puts the look-up after that.
resource "terraform_data" "group_name" {
  count = local.finds_target_groups ? 1 : 0
  input = var.group_name
}

data "aws_autoscaling_group" "this" {
  count = local.finds_target_groups ? 1 : 0
  name  = terraform_data.group_name[0].output
}

check "target_groups" {
  assert {
    condition     = !var.load_balancer || var.create_hooks || length(var.target_group_arns) > 0
    error_message = "With create_hooks = false the group may not exist yet, so its target groups are not looked up, and lastcall may not leave them. Give target_group_arns, or set load_balancer = false."
  }
}

locals {
  finds_target_groups = var.load_balancer && var.create_hooks && length(var.target_group_arns) == 0
  target_group_arns   = local.finds_target_groups ? sort(data.aws_autoscaling_group.this[0].target_group_arns) : var.target_group_arns

  arn = {
    for service in ["autoscaling", "ecs", "events"] : service =>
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

  find_targets_statements = !var.load_balancer ? [] : [
    {
      Sid = "FindTargets"
      Action = [
        "autoscaling:DescribeAutoScalingGroups",
        "elasticloadbalancing:DescribeTargetGroupAttributes",
        "elasticloadbalancing:DescribeTargetHealth",
      ]
      Resource = ["*"]
    },
  ]

  leave_targets_statements = !var.load_balancer || length(local.target_group_arns) == 0 ? [] : [
    {
      Sid      = "LeaveTargetGroups"
      Action   = ["elasticloadbalancing:DeregisterTargets", "elasticloadbalancing:RegisterTargets"]
      Resource = local.target_group_arns
    },
  ]

  ecs_statements = var.ecs_cluster == null ? [] : [
    {
      Sid      = "DrainContainerInstance"
      Action   = tolist(["ecs:DescribeContainerInstances", "ecs:UpdateContainerInstancesState"])
      Resource = tolist(["${local.arn.ecs}:container-instance/${var.ecs_cluster}/*"])
    },
    {
      Sid      = "StopTasks"
      Action   = tolist(["ecs:StopTask"])
      Resource = tolist(["${local.arn.ecs}:task/${var.ecs_cluster}/*"])
    },
    {
      Sid      = "DescribeTasks"
      Action   = tolist(["ecs:DescribeServices", "ecs:DescribeTasks"])
      Resource = tolist([for kind in ["service", "task"] : "${local.arn.ecs}:${kind}/${var.ecs_cluster}/*"])
    },
  ]

  event_bus_arns = [for bus in var.event_bus[*] : startswith(bus, "arn:") ? bus : "${local.arn.events}:event-bus/${bus}"]

  report_statements = [
    for arn in local.event_bus_arns : {
      Sid       = "SendReports"
      Action    = ["events:PutEvents"]
      Resource  = [arn]
      Condition = { StringEquals = { "events:source" = "lastcall" } }
    }
  ]

  find_bus_statements = [
    for arn in local.event_bus_arns : {
      Sid      = "FindEventBus"
      Action   = ["events:DescribeEventBus"]
      Resource = [arn]
    } if var.doctor
  ]

  doctor_statements = !var.doctor ? [] : [
    {
      Sid = "Doctor"
      Action = [
        "autoscaling:DescribeAutoScalingGroups",
        "ec2:DescribeFleets",
        "ec2:DescribeInstanceTypes",
        "ec2:DescribeSpotFleetRequests",
        "ec2:DescribeTags",
        "ec2:GetInstanceTypesFromInstanceRequirements",
      ]
      Resource = ["*"]
    },
  ]

  s3_packages = [for each in local.packages : trimprefix(each.location, "s3://") if startswith(each.location, "s3://")]

  # The one statement that `lastcall policy` does not print: it is the installer's, not the agent's.
  package_statements = length(local.s3_packages) == 0 ? [] : [
    {
      Sid      = "FetchPackage"
      Action   = ["s3:GetObject"]
      Resource = [for path in local.s3_packages : "arn:${data.aws_partition.this.partition}:s3:::${path}"]
    },
  ]

  statements = concat(
    local.group_statements,
    local.find_targets_statements,
    local.leave_targets_statements,
    local.ecs_statements,
    local.report_statements,
    local.find_bus_statements,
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

  lifecycle {
    precondition {
      condition     = var.package == null || length(var.packages) == 0
      error_message = "Give package or packages, not both."
    }
  }
}
