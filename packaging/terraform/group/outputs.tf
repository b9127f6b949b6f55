output "name" {
  description = "The group's name."
  value       = aws_autoscaling_group.this.name
}

output "arn" {
  description = "The group's ARN."
  value       = aws_autoscaling_group.this.arn
}

output "role_name" {
  description = "The name of the instances' role."
  value       = aws_iam_role.this.name
}

output "role_arn" {
  description = "The ARN of the instances' role."
  value       = aws_iam_role.this.arn
}

output "launch_template_id" {
  description = "The launch template."
  value       = aws_launch_template.this.id
}
