# desired_capacity is never set. It belongs to whatever scales the group, and Auto Scaling itself moves it when a
# bound passes it.
resource "aws_autoscaling_group" "this" {
  name                = var.name
  min_size            = var.min_size
  max_size            = var.max_size
  vpc_zone_identifier = var.subnet_ids
  target_group_arns   = var.target_group_arns
  capacity_rebalance  = var.on_demand_percentage < 100

  # Spot capacity may be slow to come, which is no reason to fail an apply.
  wait_for_capacity_timeout = "0"

  # A replacement is up before the instance that it replaces goes.
  instance_maintenance_policy {
    min_healthy_percentage = 100
    max_healthy_percentage = 110
  }

  mixed_instances_policy {
    instances_distribution {
      on_demand_base_capacity                  = var.on_demand_base
      on_demand_percentage_above_base_capacity = var.on_demand_percentage
      on_demand_allocation_strategy            = var.instance_requirements == null ? "prioritized" : "lowest-price"
      spot_allocation_strategy                 = var.spot_allocation_strategy

      # No other strategy accepts a pool count; 0 also clears one left from lowest-price.
      spot_instance_pools = var.spot_allocation_strategy == "lowest-price" ? 2 : 0
    }

    launch_template {
      launch_template_specification {
        launch_template_id = aws_launch_template.this.id
        version            = aws_launch_template.this.latest_version
      }

      dynamic "override" {
        for_each = var.instance_types

        content {
          instance_type = override.value
        }
      }

      dynamic "override" {
        for_each = var.instance_requirements[*]

        content {
          instance_requirements {
            cpu_manufacturers       = override.value.cpu_manufacturers
            instance_generations    = override.value.instance_generations
            burstable_performance   = override.value.burstable_performance
            allowed_instance_types  = override.value.allowed_instance_types
            excluded_instance_types = override.value.excluded_instance_types

            max_spot_price_as_percentage_of_optimal_on_demand_price = override.value.max_spot_price_as_percentage_of_optimal_on_demand_price

            vcpu_count {
              min = override.value.vcpu_count.min
              max = override.value.vcpu_count.max
            }

            memory_mib {
              min = override.value.memory_mib.min
              max = override.value.memory_mib.max
            }

            dynamic "accelerator_count" {
              for_each = override.value.accelerator_count[*]

              content {
                min = accelerator_count.value.min
                max = accelerator_count.value.max
              }
            }
          }
        }
      }
    }
  }

  # These are in place before the first instance. A change to them would replace the group, so the resource
  # below takes them over from then on.
  dynamic "initial_lifecycle_hook" {
    for_each = module.lastcall.lifecycle_hooks

    content {
      name                 = initial_lifecycle_hook.key
      lifecycle_transition = initial_lifecycle_hook.value.lifecycle_transition
      default_result       = initial_lifecycle_hook.value.default_result
      heartbeat_timeout    = initial_lifecycle_hook.value.heartbeat_timeout
    }
  }

  dynamic "tag" {
    for_each = merge({ Name = var.name }, var.tags)

    content {
      key                 = tag.key
      value               = tag.value
      propagate_at_launch = true
    }
  }

  lifecycle {
    ignore_changes = [initial_lifecycle_hook]
  }

  depends_on = [module.lastcall, aws_iam_role_policy_attachment.this]
}

resource "aws_autoscaling_lifecycle_hook" "this" {
  for_each = module.lastcall.lifecycle_hooks

  name                   = each.key
  autoscaling_group_name = aws_autoscaling_group.this.name
  lifecycle_transition   = each.value.lifecycle_transition
  default_result         = each.value.default_result
  heartbeat_timeout      = each.value.heartbeat_timeout
}
