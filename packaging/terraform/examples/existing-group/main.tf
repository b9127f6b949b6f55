# Adds lastcall's termination hook and permissions to a group that is managed elsewhere.

module "lastcall" {
  source = "../../agent"

  group_name = var.group_name
  role_name  = var.role_name
  package    = var.package
}

output "user_data" {
  description = "For the group's launch template, alone or as one part among others."
  value       = module.lastcall.cloud_init_part.content
}
