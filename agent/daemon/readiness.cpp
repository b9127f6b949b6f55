#include "lastcall/daemon/readiness.hpp"

#include "lastcall/io/systemd.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::daemon {
namespace {

std::optional<core::Wait> cloud_init() {
  if (const auto result = io::read_file("/run/cloud-init/result.json", std::size_t{1024} * 1024))
    return judge_cloud_init(*result);
  if (io::exists("/etc/cloud/cloud-init.disabled") || io::exists("/run/cloud-init/disabled")) return std::nullopt;
  const bool will_run = io::exists("/run/systemd/system") && io::systemd::unit_installed("cloud-final.service");
  if (will_run || io::exists("/run/cloud-init/status.json")) return core::Wait{"cloud-init", "not finished"};
  return std::nullopt;
}

Task<std::optional<core::Wait>> unit_active(io::Bus& bus, std::string pattern) {
  const std::string name = "unit " + io::systemd::full_name(pattern);
  const std::vector<std::string> just{pattern};
  const auto units = co_await io::systemd::find_units(bus, just);
  if (!units) co_return core::Wait{name, units.error().message};
  if (units->empty()) co_return core::Wait{name, "not started"};
  for (const io::systemd::Unit& unit : *units) {
    if (unit.state != "active" && unit.state != "reloading") co_return core::Wait{"unit " + unit.name, unit.state};
  }
  co_return std::nullopt;
}

}  // namespace

std::optional<core::Wait> judge_cloud_init(std::string_view result) {
  const auto value = json::parse(result);
  if (!value) return core::Wait{"cloud-init", "not finished"};
  const json::array& errors = json::list(*value, "/v1/errors");  // recoverable ones are listed apart
  if (errors.empty()) return std::nullopt;
  return core::Wait{"cloud-init", "it failed: " + io::printable(json::text(errors.front()), 200)};
}

Task<core::event::ReadinessChecked> check_readiness(workload::Host& host, Crew& crew,
                                                    core::action::CheckReadiness check, bool drill) {
  core::event::ReadinessChecked checked;
  if (auto wait = drill ? std::nullopt : cloud_init()) checked.awaited.push_back(std::move(*wait));
  if (check.warm && !check.look_for_work) co_return checked;

  std::vector<Task<std::optional<core::Wait>>> unit_checks;
  for (const std::string& unit : host.config.launch_units) unit_checks.push_back(unit_active(host.bus, unit));
  std::vector<std::optional<core::Wait>> waits;
  std::vector<workload::Readiness> workloads;
  co_await io::all(io::store(io::gather(std::move(unit_checks)), waits),
                   io::store(crew.ready(check.look_for_work), workloads));

  for (const workload::Readiness& readiness : workloads) {
    waits.push_back(readiness.awaited);
    checked.has_work |= readiness.has_work;
  }
  for (const auto& wait : waits) {
    if (wait && !check.warm) checked.awaited.push_back(*wait);
  }
  co_return checked;
}

}  // namespace lastcall::daemon
