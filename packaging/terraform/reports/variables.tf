variable "name" {
  description = "Of the rules and the topic. The log group is /aws/events/NAME."
  type        = string
  default     = "lastcall"
  nullable    = false

  validation {
    condition     = can(regex("^[\\w-]{1,50}$", var.name))
    error_message = "name must be 1 to 50 letters, digits, _ and -."
  }
}

variable "event_bus" {
  description = "The name of the bus that the agents send to. It must exist."
  type        = string
  default     = "default"
  nullable    = false
}

variable "retention_days" {
  description = "For how long the log group keeps a report."
  type        = number
  default     = 90
  nullable    = false
}

variable "create_topic" {
  description = "Also make an SNS topic, which gets the summary of each drain that was not clean."
  type        = bool
  default     = false
  nullable    = false
}

variable "tags" {
  description = "For the log group, the rules and the topic."
  type        = map(string)
  default     = {}
  nullable    = false
}
