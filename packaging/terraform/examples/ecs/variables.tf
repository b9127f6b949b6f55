variable "image_id" {
  description = "An ECS-optimized x86_64 AMI."
  type        = string
}

variable "subnet_ids" {
  description = "Subnets in two or more zones."
  type        = list(string)
}

variable "package" {
  description = "Where the lastcall package is, and its checksum."
  type        = object({ location = string, sha256 = string })
}
