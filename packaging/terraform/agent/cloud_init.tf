# Nothing here uses var.group_name, so a group's own launch template can take the result without a cycle.
locals {
  named_target_groups = [for arn in var.target_group_arns : arn if !endswith(arn, "*")]

  # The settings that the policy assumes.
  settings = compact([
    var.load_balancer ? "" : "load_balancer.enabled = false",
    var.load_balancer && length(local.named_target_groups) > 0 ? "load_balancer.target_groups = ${jsonencode(local.named_target_groups)}" : "",
    var.ecs_cluster == null ? "" : "ecs.enabled = true",
    var.event_bus == null ? "" : "eventbridge.bus = ${jsonencode(var.event_bus)}",
  ])

  config_files = {
    "40-terraform.toml" = join("\n", local.settings)
    "50-user-data.toml" = var.config
  }

  # By the shell pattern that `uname -m` must match.
  packages = var.package == null ? var.packages : { "*" = var.package }

  cloud_init_part = {
    content_type = "text/x-shellscript"
    content = templatefile("${path.module}/bootstrap.sh.tftpl", {
      files     = local.config_files
      packages  = local.packages
      installer = file("${path.module}/../../install.sh")
    })
  }
}
