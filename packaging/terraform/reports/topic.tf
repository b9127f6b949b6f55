resource "aws_sns_topic" "this" {
  count = var.create_topic ? 1 : 0

  name = "${var.name}-not-clean"
  tags = var.tags
}

resource "aws_sns_topic_policy" "this" {
  count = var.create_topic ? 1 : 0

  arn = aws_sns_topic.this[0].arn
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { Service = data.aws_service_principal.events.name }
      Action    = "sns:Publish"
      Resource  = aws_sns_topic.this[0].arn
    }]
  })
}

resource "aws_cloudwatch_event_rule" "not_clean" {
  count = var.create_topic ? 1 : 0

  name           = "${var.name}-not-clean"
  description    = "Drains that lastcall forced, or could not complete"
  event_bus_name = var.event_bus
  tags           = var.tags
  event_pattern = jsonencode({
    source      = ["lastcall"]
    detail-type = ["lastcall outcome"]
    detail      = { outcome = ["forced", "incomplete"], rehearsal = [false] }
  })
}

resource "aws_cloudwatch_event_target" "topic" {
  count = var.create_topic ? 1 : 0

  rule           = aws_cloudwatch_event_rule.not_clean[0].name
  event_bus_name = var.event_bus
  target_id      = "topic"
  arn            = aws_sns_topic.this[0].arn
  input_path     = "$.detail.summary"

  depends_on = [aws_sns_topic_policy.this]
}
