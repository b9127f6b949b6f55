# Plain hosts: a small On-Demand group and a large Spot group from one module call.

locals {
  groups = {
    workers-on-demand = { on_demand_percentage = 100, min_size = 1, max_size = 4 }
    workers-spot      = { on_demand_percentage = 0, min_size = 2, max_size = 40 }
  }
}

module "workers" {
  source   = "../../group"
  for_each = local.groups

  name                 = each.key
  min_size             = each.value.min_size
  max_size             = each.value.max_size
  on_demand_percentage = each.value.on_demand_percentage
  image_id             = var.image_id
  subnet_ids           = var.subnet_ids

  instance_types = [
    "m7i.large", "m7a.large", "m6i.large", "m6a.large", "m6id.large",
    "m6in.large", "m5.large", "m5a.large", "m5d.large", "m5n.large",
  ]

  lastcall = {
    package = var.package
    config  = <<-TOML
      launch.units = ["worker.service"]
      systemd.units = ["worker.service"]

      [hook.flush-disks]
      stage = "post-drain"
      run = ["/usr/bin/sync"]
      timeout = "5s"
    TOML
  }
}
