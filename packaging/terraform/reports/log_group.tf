data "aws_service_principal" "events" {
  service_name = "events"
}

data "aws_service_principal" "log_delivery" {
  service_name = "delivery.logs"
}

resource "aws_cloudwatch_log_group" "this" {
  name              = "/aws/events/${var.name}"
  retention_in_days = var.retention_days
  tags              = var.tags
}

# EventBridge writes to a log group by the account's resource policy, and takes no role for it.
resource "aws_cloudwatch_log_resource_policy" "this" {
  policy_name = "${var.name}-events"
  policy_document = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { Service = [data.aws_service_principal.events.name, data.aws_service_principal.log_delivery.name] }
      Action    = ["logs:CreateLogStream", "logs:PutLogEvents"]
      Resource  = "${aws_cloudwatch_log_group.this.arn}:*"
    }]
  })
}

resource "aws_cloudwatch_event_rule" "all" {
  name           = var.name
  description    = "Every report from lastcall"
  event_bus_name = var.event_bus
  event_pattern  = jsonencode({ source = ["lastcall"] })
  tags           = var.tags
}

resource "aws_cloudwatch_event_target" "log_group" {
  rule           = aws_cloudwatch_event_rule.all.name
  event_bus_name = var.event_bus
  target_id      = "log-group"
  arn            = aws_cloudwatch_log_group.this.arn

  depends_on = [aws_cloudwatch_log_resource_policy.this]
}
