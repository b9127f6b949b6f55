# lastcall holds the hooks whose names start with "lastcall". The default results apply only when it is dead.
locals {
  termination_hook = {
    lastcall-terminate = {
      lifecycle_transition = "autoscaling:EC2_INSTANCE_TERMINATING"
      default_result       = "CONTINUE"
      heartbeat_timeout    = var.heartbeat_timeout
    }
  }
  launch_hook = {
    lastcall-launch = {
      lifecycle_transition = "autoscaling:EC2_INSTANCE_LAUNCHING"
      default_result       = "ABANDON"
      heartbeat_timeout    = var.heartbeat_timeout
    }
  }
  hooks = merge(local.termination_hook, var.launch_hook ? local.launch_hook : {})
}

resource "aws_autoscaling_lifecycle_hook" "this" {
  for_each = var.create_hooks ? local.hooks : {}

  name                   = each.key
  autoscaling_group_name = var.group_name
  lifecycle_transition   = each.value.lifecycle_transition
  default_result         = each.value.default_result
  heartbeat_timeout      = each.value.heartbeat_timeout

  # An agent that may not complete the launch hook would have its instance replaced.
  depends_on = [aws_iam_role_policy.this]
}
