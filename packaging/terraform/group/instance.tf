module "lastcall" {
  source = "../agent"

  # By name, not through the group's resource, so that the policy exists before the first instance.
  group_name   = var.name
  role_name    = aws_iam_role.this.name
  create_hooks = false

  package           = var.lastcall.package
  packages          = var.lastcall.packages
  config            = var.lastcall.config
  launch_hook       = var.lastcall.launch_hook
  heartbeat_timeout = var.lastcall.heartbeat_timeout
  ecs_cluster       = var.lastcall.ecs_cluster
  event_bus         = var.lastcall.event_bus
  doctor            = var.lastcall.doctor
  load_balancer     = length(var.target_group_arns) > 0
  target_group_arns = var.target_group_arns
}

data "aws_service_principal" "ec2" {
  service_name = "ec2"
}

locals {
  prefix = "${substr(replace(var.name, "/[^\\w.-]/", "_"), 0, 36)}-"

  user_data = templatefile("${path.module}/user_data.tftpl", {
    parts = concat([module.lastcall.cloud_init_part], var.user_data_parts)
  })
}

resource "aws_iam_role" "this" {
  name_prefix = local.prefix
  tags        = var.tags
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = data.aws_service_principal.ec2.name }
    }]
  })
}

resource "aws_iam_role_policy_attachment" "this" {
  count = length(var.policy_arns)

  role       = aws_iam_role.this.name
  policy_arn = var.policy_arns[count.index]
}

resource "aws_iam_instance_profile" "this" {
  name_prefix = local.prefix
  role        = aws_iam_role.this.name
  tags        = var.tags
}

# With any other name than the AMI's own, the volume would be a second disk.
data "aws_ami" "root_volume" {
  count              = var.root_volume != null && try(var.root_volume.device_name, null) == null ? 1 : 0
  include_deprecated = true

  filter {
    name   = "image-id"
    values = [var.image_id]
  }

  lifecycle {
    precondition {
      condition     = startswith(var.image_id, "ami-")
      error_message = "root_volume needs its device_name, because image_id is not an AMI's id and cannot be looked up."
    }
  }
}

resource "aws_launch_template" "this" {
  name_prefix            = local.prefix
  image_id               = var.image_id
  vpc_security_group_ids = var.security_group_ids
  user_data              = base64encode(local.user_data)
  tags                   = var.tags

  iam_instance_profile {
    arn = aws_iam_instance_profile.this.arn
  }

  metadata_options {
    http_endpoint               = "enabled"
    http_tokens                 = "required"
    http_put_response_hop_limit = var.metadata_hop_limit
  }

  dynamic "block_device_mappings" {
    for_each = var.root_volume[*]

    content {
      device_name = coalesce(block_device_mappings.value.device_name, one(data.aws_ami.root_volume[*].root_device_name))

      ebs {
        volume_size           = block_device_mappings.value.size
        volume_type           = "gp3"
        encrypted             = true
        delete_on_termination = true
      }
    }
  }

  lifecycle {
    # Here rather than on the group, whose own arguments could fail first with a worse message.
    precondition {
      condition     = (length(var.instance_types) > 0) != (var.instance_requirements != null)
      error_message = "Give exactly one of instance_types and instance_requirements: a group chooses its types by name or by attributes, never both."
    }

    precondition {
      condition     = var.instance_requirements == null || var.spot_allocation_strategy != "capacity-optimized-prioritized"
      error_message = "capacity-optimized-prioritized needs instance_types: types chosen by attributes have no order."
    }

    precondition {
      condition     = var.min_size <= var.max_size
      error_message = "min_size must not exceed max_size."
    }
    precondition {
      condition     = length(flatten(data.aws_ami_ids.without_aws_cli[*].ids)) == 0
      error_message = "An s3:// package needs the AWS CLI, which Canonical's Ubuntu images lack, so the launch hook would replace every instance. Use an https:// package, or an AMI that has lastcall or the CLI."
    }
  }
}
