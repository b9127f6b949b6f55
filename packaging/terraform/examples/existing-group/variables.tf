variable "group_name" {
  description = "An existing Auto Scaling group."
  type        = string
}

variable "role_name" {
  description = "The role of its instances."
  type        = string
}

variable "package" {
  description = "Where the lastcall package is, and its checksum."
  type        = object({ location = string, sha256 = string })
}
