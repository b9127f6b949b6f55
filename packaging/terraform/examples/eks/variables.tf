variable "image_id" {
  description = "An EKS-optimized AL2023 x86_64 AMI."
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

variable "cluster_name" {
  description = "An existing EKS cluster that allows access entries."
  type        = string
}
