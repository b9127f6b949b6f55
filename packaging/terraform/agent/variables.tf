variable "group_name" {
  description = "The Auto Scaling group."
  type        = string
}

variable "role_name" {
  description = "The IAM role of the group's instances."
  type        = string
}

variable "package" {
  description = "The .deb, .rpm or .tar.gz (https://, s3:// or a path on the instance) and its checksum. Null where the AMI has lastcall."
  type        = object({ location = string, sha256 = string })
  default     = null

  validation {
    condition     = var.package == null || can(regex("^(https://|s3://|/).+\\.(deb|rpm|tar\\.gz)(\\?.*)?$", var.package.location))
    error_message = "package.location must start with https://, s3:// or /, and name a .deb, .rpm or .tar.gz."
  }

  validation {
    condition     = var.package == null || can(regex("^[0-9a-fA-F]{64}$", var.package.sha256))
    error_message = "package.sha256 must be the package's 64 hexadecimal digits from SHA256SUMS."
  }
}

variable "packages" {
  description = "In place of package, one for each architecture: x86_64 and aarch64. Each instance installs its own."
  type        = map(object({ location = string, sha256 = string }))
  default     = {}
  nullable    = false

  validation {
    condition     = length(setsubtract(keys(var.packages), ["x86_64", "aarch64"])) == 0
    error_message = "The keys of packages must be x86_64 or aarch64."
  }

  validation {
    condition     = alltrue([for each in var.packages : can(regex("^(https://|s3://|/).+\\.(deb|rpm|tar\\.gz)(\\?.*)?$", each.location))])
    error_message = "Each location in packages must start with https://, s3:// or /, and name a .deb, .rpm or .tar.gz."
  }

  validation {
    condition     = alltrue([for each in var.packages : can(regex("^[0-9a-fA-F]{64}$", each.sha256))])
    error_message = "Each sha256 in packages must be the package's 64 hexadecimal digits from SHA256SUMS."
  }
}

variable "config" {
  description = "More configuration, as TOML. It becomes part of the user data, which is no place for secrets."
  type        = string
  default     = ""
  nullable    = false
}

variable "launch_hook" {
  description = "Keep a new instance out of service until lastcall finds it ready. One without lastcall is then replaced."
  type        = bool
  default     = false
  nullable    = false
}

variable "heartbeat_timeout" {
  description = "Seconds for which a hook holds an instance whose agent is silent. A drain may take up to 100 times this."
  type        = number
  default     = 300
  nullable    = false

  validation {
    condition     = var.heartbeat_timeout >= 30 && var.heartbeat_timeout <= 7200
    error_message = "heartbeat_timeout must be from 30 to 7200 seconds."
  }
}

variable "create_hooks" {
  description = "False where the caller creates the hooks itself, from the output lifecycle_hooks."
  type        = bool
  default     = true
  nullable    = false
}

variable "load_balancer" {
  description = "Leave load balancers in a drain."
  type        = bool
  default     = true
  nullable    = false
}

variable "target_group_arns" {
  description = "The target groups to leave. With none, the group's own. An ARN that ends in * only widens the policy."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "ecs_cluster" {
  description = "The name of the ECS cluster that the instances join."
  type        = string
  default     = null
}

variable "event_bus" {
  description = "The name or ARN of the EventBridge bus to send reports to."
  type        = string
  default     = null
}

variable "doctor" {
  description = "Allow the read-only calls of lastcall doctor."
  type        = bool
  default     = true
  nullable    = false
}
