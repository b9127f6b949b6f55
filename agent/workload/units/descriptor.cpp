#include "lastcall/io/text.hpp"
#include "lastcall/workload/units/unit_finder.hpp"
#include "lastcall/workload/units/units.hpp"

namespace lastcall::workload::units {
namespace {

std::unique_ptr<Workload> create(Clients& clients, const config::Config& config) {
  return make_workload(clients.bus, config.section<Settings>());
}

Task<Findings> check(Clients& clients, const config::Config& config) {
  UnitFinder finder{clients.bus, config.section<Settings>()};
  const auto found = co_await finder.find();
  if (!found) {
    co_return Findings(1, {"units", Grade::fail, found.error().message + "; no unit would be stopped",
                           "# see why with: systemctl status dbus"});
  }
  std::vector<std::string> names;
  for (const core::Item& item : found->items) {
    names.push_back(item.id);
    if (item.blocker.empty()) continue;
    co_return Findings(1, {"units", Grade::fail, fmt::format("{}: {}", item.name, item.blocker),
                           "# name another unit, or take out the dependency of lastcall.service on this one"});
  }
  std::vector<io::systemd::Unit> loaded;
  for (const auto& [name, unit] : found->loaded) loaded.push_back(unit);
  std::vector<std::string> unmatched;
  for (const std::string& pattern : config.section<Settings>().patterns()) {
    const std::vector<std::string> alone(1, pattern);
    const auto matches = co_await io::systemd::find_units(clients.bus, alone, loaded);
    if (matches && std::ranges::all_of(*matches, &io::systemd::Unit::down)) unmatched.push_back(pattern);
  }
  if (!unmatched.empty()) {
    co_return Findings(1, {"units", Grade::warn, "no running unit matches " + io::some_of(unmatched),
                           "# unless a drain has stopped it, compare the name with: systemctl list-units"});
  }
  co_return Findings(1, {"units", Grade::ok, fmt::format("{} would be stopped", io::some_of(names))});
}

}  // namespace

Descriptor descriptor() {
  return {.name = workload_name,
          .keys = {config::section_key("systemd.units", &Settings::units, config::check_unit_names),
                   config::section_key("systemd.stop_first", &Settings::stop_first, config::check_unit_names)},
          .create = create,
          .check = check};
}

}  // namespace lastcall::workload::units
