# An instance whose agent never starts, or cannot reach Auto Scaling, is replaced by the launch hook. So is the next one.
locals {
  checks_launch = var.check_launch && var.lastcall.launch_hook
  packages      = concat(var.lastcall.package[*], values(var.lastcall.packages))

  # lastcall's is the first script. Only these other kinds of part run before it, and could install the CLI.
  has_earlier_part = anytrue([for part in var.user_data_parts : contains(["text/cloud-config", "text/cloud-boothook"], part.content_type)])
  needs_aws_cli    = anytrue([for each in local.packages : startswith(each.location, "s3://")])
}

data "aws_ami_ids" "without_aws_cli" {
  count              = local.checks_launch && length(local.packages) > 0 ? 1 : 0
  owners             = ["099720109477"] # Canonical
  include_deprecated = true

  filter {
    name   = "image-id"
    values = [local.needs_aws_cli && !local.has_earlier_part ? var.image_id : "none"]
  }

  # Its images for EKS do have the CLI.
  filter {
    name   = "name"
    values = ["ubuntu/*", "ubuntu-minimal/*"]
  }
}

# Only the first subnet is read, because their number may not be known at plan time.
data "aws_subnet" "first" {
  count = local.checks_launch ? 1 : 0
  id    = var.subnet_ids[0]
}

data "aws_route_tables" "associated" {
  count  = local.checks_launch ? 1 : 0
  vpc_id = data.aws_subnet.first[0].vpc_id

  filter {
    name   = "association.subnet-id"
    values = [var.subnet_ids[0]]
  }
}

data "aws_route_tables" "main" {
  count  = local.checks_launch ? 1 : 0
  vpc_id = data.aws_subnet.first[0].vpc_id

  filter {
    name   = "association.main"
    values = ["true"]
  }
}

data "aws_route_table" "first" {
  count          = local.checks_launch ? 1 : 0
  route_table_id = concat(data.aws_route_tables.associated[0].ids, data.aws_route_tables.main[0].ids)[0]
}

# A warning and no refusal: a VPC that is made in this same apply may not have its routes yet.
check "route_to_auto_scaling" {
  assert {
    condition = alltrue([
      for table in data.aws_route_table.first :
      anytrue([for route in table.routes : route.cidr_block == "0.0.0.0/0" || route.ipv6_cidr_block == "::/0"])
    ])
    error_message = "The first subnet has no default route. Unless a VPC endpoint or a proxy leads to Auto Scaling, lastcall cannot complete its launch hook, and every instance is replaced. If one does, set check_launch = false."
  }
}
