output "event_bus" {
  description = "For the event_bus of the modules agent and group."
  value       = aws_cloudwatch_event_rule.all.event_bus_name
}

output "log_group_name" {
  description = "The log group that has every report."
  value       = aws_cloudwatch_log_group.this.name
}

output "topic_arn" {
  description = "The topic to subscribe to. Null without create_topic."
  value       = one(aws_sns_topic.this[*].arn)
}
