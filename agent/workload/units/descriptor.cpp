#include "lastcall/workload/units/units.hpp"

namespace lastcall::workload::units {
namespace {

std::unique_ptr<Workload> create(Clients& clients, const config::Config& config) {
  return make_workload(clients.bus, config.section<Settings>());
}

Task<Findings> check(Clients& clients, const config::Config& config) {
  const auto settings = config.section<Settings>();
  StopTimeouts timeouts;
  const auto items = co_await running_units(clients.bus, settings, timeouts);
  Finding finding{"units", Grade::ok, ""};
  if (!items) {
    finding = {"units", Grade::fail, items.error().message + "; no unit would be stopped", "systemctl status dbus"};
  } else if (items->empty()) {
    finding = {"units", Grade::warn, "nothing that systemd.units names is running",
               "systemctl list-units --state=active"};
  } else {
    finding.message = fmt::format("{} would be stopped", items->size());
  }
  co_return Findings(1, finding);
}

}  // namespace

Descriptor descriptor() {
  return {.name = workload_name,
          .keys = {config::section_key("systemd.units", &Settings::patterns, config::check_unit_names)},
          .create = create,
          .check = check};
}

}  // namespace lastcall::workload::units
