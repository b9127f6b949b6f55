#include <set>

#include "lastcall/io/log.hpp"
#include "lastcall/io/systemd.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/workload/units/units.hpp"

namespace lastcall::workload::units {
namespace {

namespace systemd = io::systemd;

/// A signal says when one of our jobs ends. Polling finds units that start or stop by themselves.
constexpr Duration unit_poll_interval = 1s;
/// systemd's own default, for a unit whose limit cannot be read.
constexpr Duration default_stop_timeout = 90s;
constexpr Duration endless_grace = std::chrono::days{365};

std::string title(const std::string& unit) { return "unit " + unit; }

/// The undo record is the units that were stopped, one a line.
std::vector<std::string> stopped_units(const WorkloadEvents& events) {
  std::vector<std::string> units = io::split(events.undo_record(), '\n');
  std::erase(units, "");
  return units;
}

void update_record(WorkloadEvents& events, const std::string& unit, bool stopped) {
  std::vector<std::string> units = stopped_units(events);
  std::erase(units, unit);
  if (stopped) units.push_back(unit);
  events.set_undo_record(io::join(units, "\n"));
}

class Units final : public Workload {
 public:
  Units(io::Bus& bus, Settings settings) : bus_(bus), settings_(std::move(settings)) {}

  [[nodiscard]] core::Traits traits() const override { return {workload_name, core::Role::local}; }
  Task<YesNo> present() override { co_return settings_.patterns.empty() ? YesNo::no : YesNo::yes; }

  Task<Answer> prepare(WorkloadEvents& /*events*/, core::PrepareRequest /*request*/, bool /*recheck*/) override {
    co_return Answer::done();
  }

  Task<Answer> watch(WorkloadEvents& events, bool /*may_have_work*/) override {
    const auto jobs = bus_.subscribe(systemd::manager("JobRemoved"));
    if (!jobs) co_return jobs.error();
    while (!(*jobs)->lost()) {
      auto items = co_await running_units(bus_, settings_, stop_timeouts_);
      if (!items) co_return items.error();
      // Read the signals after the listing, so that a unit's result is known before it is reported gone.
      bool job_ended = false;
      while (auto signal = co_await (*jobs)->take()) job_ended |= on_job_removed(events, *signal);
      if (const auto checked = co_await check_stopped(events, *items); !checked) co_return checked;
      events.list(std::move(*items));
      if (!job_ended) co_await io::race((*jobs)->wait(), io::sleep(unit_poll_interval));
    }
    co_return Answer::unknown("the system bus was lost");
  }

  /// A unit is stopped as it is configured to be, and never killed.
  Task<Answer> remove(WorkloadEvents& events, core::RemoveRequest request) override {
    const bool recorded = std::ranges::count(stopped_units(events), request.id) > 0;
    update_record(events, request.id, true);
    co_await events.saved();
    const auto job = co_await systemd::queue_job(bus_, "StopUnit", request.id);
    if (job) stop_jobs_.insert(*job);
    const bool no_unit = failed_with(job, systemd::no_such_unit);
    if (!recorded && (no_unit || failed_as(job, Cause::denied))) update_record(events, request.id, false);
    co_return no_unit ? Answer::nothing_to_do(job.error().message) : Answer{without_value(job)};
  }

  Task<Answer> undo(WorkloadEvents& events) override {
    stop_jobs_.clear();
    stop_timeouts_.clear();
    seen_running_.clear();
    Answer answer = Answer::done();
    for (const std::string& unit : stopped_units(events)) {
      const auto job = co_await systemd::queue_job(bus_, "StartUnit", unit);
      if (job) log::info("{}: started again", title(unit));
      if (job || failed_with(job, systemd::no_such_unit) || failed_with(job, systemd::unit_masked)) {
        update_record(events, unit, false);
      } else {
        answer = job.error().about(title(unit));
      }
    }
    co_return answer;
  }

  Task<Result<std::vector<core::Item>>> dry_run(WorkloadEvents& /*events*/) override {
    StopTimeouts timeouts;
    co_return co_await running_units(bus_, settings_, timeouts);
  }

 private:
  /// Whether it was one of our stop jobs.
  bool on_job_removed(WorkloadEvents& events, const io::Message& signal) {
    const std::string job = json::text(signal.body, "/1");
    const std::string unit = json::text(signal.body, "/2");
    const std::string result = json::text(signal.body, "/3");
    if (stop_jobs_.erase(job) == 0) return false;
    if (result != "done") events.report({title(unit), "its stop job ended as " + result, core::Effect::failed});
    return true;
  }

  /// A stop job's result is "done" even if it took a SIGKILL, and its signal can be missed. So read the unit's own
  /// result.
  Task<Result<>> check_stopped(WorkloadEvents& events, std::vector<core::Item> running) {
    std::vector<std::string> stopped;
    std::ranges::copy_if(seen_running_, std::back_inserter(stopped), [&](const std::string& unit) {
      return std::ranges::count(running, unit, &core::Item::id) == 0;
    });
    Result<std::vector<systemd::Unit>> units = std::vector<systemd::Unit>{};
    if (!stopped.empty()) units = co_await systemd::list_units(bus_);
    if (!units) co_return units.error();
    for (const systemd::Unit& unit : *units) {
      if (unit.state != "failed" || std::ranges::count(stopped, unit.name) == 0) continue;
      auto result = co_await systemd::type_property(bus_, unit, "Result");
      if (failed_as(result, Cause::transient)) co_return result.error();
      if (result && json::text(*result) == "timeout")
        events.report({title(unit.name), "killed by systemd at its TimeoutStopSec", core::Effect::forced});
    }
    seen_running_.clear();
    for (const core::Item& item : running) seen_running_.insert(item.id);
    co_return success;
  }

  io::Bus& bus_;
  Settings settings_;
  StopTimeouts stop_timeouts_;
  std::set<std::string> stop_jobs_;
  std::set<std::string> seen_running_;  ///< by the last listing
};

}  // namespace

Task<Result<std::vector<core::Item>>> running_units(io::Bus& bus, const Settings& settings, StopTimeouts& timeouts) {
  const auto units = co_await systemd::find_units(bus, settings.patterns);
  if (!units) co_return units.error();
  std::vector<core::Item> items;
  for (const systemd::Unit& unit : *units) {
    if (unit.down() || unit.name == "lastcall.service" || unit.name == "lastcall-shutdown.service") continue;
    if (!timeouts.contains(unit.name)) {
      const auto timeout = co_await systemd::stop_timeout(bus, unit);
      timeouts[unit.name] = timeout ? timeout->value_or(endless_grace) : default_stop_timeout;
    }
    // A unit that is deactivating without a stop job may be restarting, so it still has to be asked.
    items.push_back({.id = unit.name,
                     .name = title(unit.name),
                     .grace = timeouts[unit.name],
                     .askable = true,
                     .leaving = unit.job == "stop"});
  }
  co_return items;
}

std::unique_ptr<Workload> make_workload(io::Bus& bus, Settings settings) {
  return std::make_unique<Units>(bus, std::move(settings));
}

}  // namespace lastcall::workload::units
