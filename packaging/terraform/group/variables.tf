variable "name" {
  description = "The name of the group."
  type        = string
}

variable "image_id" {
  description = "The AMI."
  type        = string
}

variable "subnet_ids" {
  description = "One subnet in each of several zones: every zone adds Spot pools."
  type        = list(string)
}

variable "security_group_ids" {
  description = "The instances' security groups."
  type        = list(string)
  default     = null
}

variable "min_size" {
  description = "The least number of instances, and the number at creation."
  type        = number
}

variable "max_size" {
  description = "The greatest number of instances."
  type        = number
}

variable "instance_types" {
  description = "The types to choose from; ten or more for Spot. Not with instance_requirements."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "instance_requirements" {
  description = "Choose the types by their attributes. Not with instance_types."
  type = object({
    vcpu_count              = object({ min = number, max = optional(number) })
    memory_mib              = object({ min = number, max = optional(number) })
    accelerator_count       = optional(object({ min = optional(number), max = optional(number) }))
    cpu_manufacturers       = optional(list(string))
    instance_generations    = optional(list(string))
    burstable_performance   = optional(string)
    allowed_instance_types  = optional(list(string))
    excluded_instance_types = optional(list(string))

    max_spot_price_as_percentage_of_optimal_on_demand_price = optional(number)
  })
  default = null

  validation {
    condition = try(
      var.instance_requirements.allowed_instance_types == null || var.instance_requirements.excluded_instance_types == null,
      true,
    )
    error_message = "instance_requirements takes allowed_instance_types or excluded_instance_types, not both."
  }
}

variable "on_demand_base" {
  description = "How many instances are always On-Demand."
  type        = number
  default     = 0
  nullable    = false
}

variable "on_demand_percentage" {
  description = "The On-Demand share of the rest: 0 makes a Spot group, 100 an On-Demand group."
  type        = number
  default     = 0
  nullable    = false

  validation {
    condition     = var.on_demand_percentage >= 0 && var.on_demand_percentage <= 100
    error_message = "on_demand_percentage must be from 0 to 100."
  }
}

variable "spot_allocation_strategy" {
  description = "How Spot pools are chosen."
  type        = string
  default     = "price-capacity-optimized"
  nullable    = false

  validation {
    condition = contains(
      ["price-capacity-optimized", "capacity-optimized", "capacity-optimized-prioritized", "lowest-price"],
      var.spot_allocation_strategy,
    )
    error_message = "spot_allocation_strategy must be price-capacity-optimized, capacity-optimized, capacity-optimized-prioritized or lowest-price."
  }
}

variable "target_group_arns" {
  description = "The target groups that the instances join, and leave in a drain."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "policy_arns" {
  description = "More managed policies for the instances' role."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "user_data_parts" {
  description = "More parts of the user data. They follow lastcall's."
  type        = list(object({ content_type = string, content = string }))
  default     = []
  nullable    = false
}

variable "root_volume" {
  description = "An encrypted gp3 root volume of this size in GiB, in place of the AMI's own settings. device_name is the AMI's unless given."
  type        = object({ size = number, device_name = optional(string) })
  default     = null
}

variable "check_launch" {
  description = "Look at the AMI and the subnets for what would make the launch hook replace every instance. Turn it off where a proxy or your own image provides what seems to be missing."
  type        = bool
  default     = true
  nullable    = false
}

variable "metadata_hop_limit" {
  description = "2 lets containers on a bridge reach the metadata service, and so the role. lastcall needs only 1."
  type        = number
  default     = 1
  nullable    = false
}

variable "tags" {
  description = "Tags for the group, its instances, its launch template and its role."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "lastcall" {
  description = "Passed to the agent module, which describes each. The launch hook is on here."
  type = object({
    package           = optional(object({ location = string, sha256 = string }))
    packages          = optional(map(object({ location = string, sha256 = string })), {})
    config            = optional(string)
    launch_hook       = optional(bool, true)
    heartbeat_timeout = optional(number)
    ecs_cluster       = optional(string)
    event_bus         = optional(string)
    doctor            = optional(bool)
  })
}
