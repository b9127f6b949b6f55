#include "lastcall/daemon/readiness.hpp"

#include "lastcall/io/systemd.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::daemon {
namespace {

std::optional<core::Wait> cloud_init() {
  if (const auto result = io::read_file("/run/cloud-init/result.json", std::size_t{1024} * 1024))
    return parse_cloud_init_result(*result);
  if (io::exists("/etc/cloud/cloud-init.disabled") || io::exists("/run/cloud-init/disabled")) return std::nullopt;
  const bool will_run = io::exists("/run/systemd/system") && io::systemd::unit_installed("cloud-final.service");
  if (will_run || io::exists("/run/cloud-init/status.json")) return core::Wait{"cloud-init", "not finished"};
  return std::nullopt;
}

}  // namespace

std::optional<core::Wait> parse_cloud_init_result(std::string_view result) {
  const auto value = json::parse(result);
  if (!value) return core::Wait{"cloud-init", "not finished"};
  const json::array& errors = json::list(*value, "/v1/errors");  // recoverable ones are listed apart
  if (errors.empty()) return std::nullopt;
  return core::Wait{"cloud-init", "it failed: " + io::printable(json::text(errors.front()), 200)};
}

ReadinessChecker::ReadinessChecker(const config::Config& config, io::Bus& bus, WorkloadRunner& workloads)
    : config_(config), bus_(bus), workloads_(workloads), cloud_init_(bus.loop(), Duration{}, cloud_init) {}

Task<> ReadinessChecker::check_cloud_init(core::event::ReadinessChecked& checked) {
  const auto found = co_await cloud_init_.get();
  checked.conclusive &= found.has_value();
  if (!found) checked.awaited.push_back({"cloud-init", "its files cannot be read, as their disk does not answer"});
  if (found && *found) checked.awaited.push_back(**found);
}

Task<> ReadinessChecker::check_unit(std::string pattern, core::event::ReadinessChecked& checked) {
  const std::string name = "unit " + io::systemd::full_name(pattern);
  const std::vector<std::string> just{pattern};
  const auto units = co_await io::systemd::find_units(bus_, just);
  checked.conclusive &= units.has_value();
  if (!units || units->empty())
    co_return checked.awaited.push_back({name, units ? "not started" : units.error().message});
  for (const io::systemd::Unit& unit : *units) {
    if (unit.state != "active" && unit.state != "reloading")
      checked.awaited.push_back({"unit " + unit.name, unit.state});
  }
}

Task<core::event::ReadinessChecked> ReadinessChecker::check(core::action::CheckReadiness check) {
  core::event::ReadinessChecked checked;
  std::vector<Task<>> checks;
  if (config_.launch_waits_for_cloud_init) checks.push_back(check_cloud_init(checked));
  if (!check.warm) {
    for (const std::string& unit : config_.launch_units) checks.push_back(check_unit(unit, checked));
  }
  if (!check.warm || check.look_for_work)
    checks.push_back(io::store(workloads_.ready(check.look_for_work), checked.workloads));
  co_await io::all(std::move(checks));
  std::ranges::sort(checked.awaited, {}, &core::Wait::name);
  co_return checked;
}

}  // namespace lastcall::daemon
