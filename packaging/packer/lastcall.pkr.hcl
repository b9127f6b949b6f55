# Bakes lastcall into a copy of an AMI. The service is enabled but never started, so the image holds no state file.

variable "region" {
  type = string
}

variable "source_ami" {
  type = string
}

variable "package" {
  description = "The .deb, .rpm or .tar.gz: a file on this machine, https:// or s3://."
  type        = string
}

variable "sha256" {
  description = "The package's checksum, from SHA256SUMS."
  type        = string
}

variable "instance_type" {
  description = "Of the AMI's architecture: t4g.small for Graviton."
  type        = string
  default     = "t3.small"
}

variable "ssh_username" {
  type    = string
  default = "ec2-user"
}

variable "instance_profile" {
  description = "For an s3:// package: a profile that may read it."
  type        = string
  default     = ""
}

locals {
  remote = length(split("://", var.package)) > 1
  folder = "/tmp/lastcall-image"
}

source "amazon-ebs" "lastcall" {
  region               = var.region
  source_ami           = var.source_ami
  instance_type        = var.instance_type
  ssh_username         = var.ssh_username
  iam_instance_profile = var.instance_profile
  ami_name             = "lastcall-${var.source_ami}-${formatdate("YYYYMMDD-hhmmss", timestamp())}"

  ssh_clear_authorized_keys = true
}

build {
  sources = ["source.amazon-ebs.lastcall"]

  provisioner "shell" {
    inline = ["mkdir -m 700 ${local.folder}"]
  }

  provisioner "file" {
    sources     = compact(["${path.root}/../install.sh", "${path.root}/clean.sh", local.remote ? "" : var.package])
    destination = "${local.folder}/"
  }

  provisioner "shell" {
    environment_vars = [
      "PACKAGE=${local.remote ? var.package : "${local.folder}/${basename(var.package)}"}",
      "SHA256=${var.sha256}",
    ]
    inline = [
      "sudo sh ${local.folder}/install.sh --package \"$PACKAGE\" --sha256 \"$SHA256\" --no-start",
      "sudo sh ${local.folder}/clean.sh",
      "rm -r ${local.folder}",
    ]
  }
}
