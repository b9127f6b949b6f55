// Finds mounts that a shutdown would take away while hook scripts still run.
#include "lastcall/doctor/doctor.hpp"
#include "lastcall/io/systemd.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::doctor {
namespace {

namespace systemd = io::systemd;

/// A mount is normally ordered before one of these, and so stops after every service. `nofail` takes that away.
bool is_unmounted_early(const std::vector<std::string>& before) {
  const auto precedes = [&](const char* unit) { return std::ranges::count(before, unit) > 0; };
  return precedes("umount.target") && !precedes("local-fs.target") && !precedes("remote-fs.target");
}

Finding early_mount_finding(const std::string& unit) {
  const std::string folder = "/etc/systemd/system/lastcall-shutdown.service.d";
  return {"mounts", Grade::warn,
          fmt::format(
              "a shutdown unmounts {} while hook scripts still run, so what they write there lands on the disk beneath",
              unit),
          fmt::format("mkdir -p {}\nprintf '%s\\n' '[Unit]' {} >> {}/mounts.conf\nsystemctl daemon-reload", folder,
                      io::shell_quote("After=" + unit), folder)};
}

}  // namespace

Task<Findings> check_mounts(io::Bus& bus) {
  const auto shutdown = co_await systemd::get_unit(bus, "lastcall-shutdown.service");
  if (!shutdown) co_return Findings{};
  const auto skipped = [](const Failure& failure) { return Findings(1, {"mounts", Grade::skip, failure.message}); };
  const auto outlasting = co_await systemd::dependencies(bus, *shutdown, "After");
  if (!outlasting) co_return skipped(outlasting.error());
  const auto units = co_await systemd::list_units(bus);
  if (!units) co_return skipped(units.error());

  Findings findings;
  for (const systemd::Unit& unit : *units) {
    if (!unit.name.ends_with(".mount") || unit.down() || std::ranges::count(*outlasting, unit.name) > 0) continue;
    const auto before = co_await systemd::dependencies(bus, unit, "Before");
    if (!before) co_return skipped(before.error());
    if (is_unmounted_early(*before)) findings.push_back(early_mount_finding(unit.name));
  }
  if (findings.empty())
    findings.push_back({"mounts", Grade::ok, "every mount outlasts the hook scripts of a shutdown"});
  co_return findings;
}

}  // namespace lastcall::doctor
