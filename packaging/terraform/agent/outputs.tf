output "cloud_init_part" {
  description = "The content_type and content of a user data part that installs and configures lastcall."
  value       = local.cloud_init_part
}

output "config_files" {
  description = "The files that the part writes to /etc/lastcall/config.d, by name."
  value       = local.config_files
}

output "lifecycle_hooks" {
  description = "The hooks' settings, by name."
  value       = local.hooks
}

output "policy" {
  description = "The IAM policy on the role, as JSON."
  value       = aws_iam_role_policy.this.policy
}
