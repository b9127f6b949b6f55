#include <set>

#include "lastcall/io/systemd.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/workload/workload.hpp"

namespace lastcall::workload {
namespace {

namespace systemd = io::systemd;

constexpr Duration unit_poll_interval = 1s;
/// systemd's own default, for a unit whose limit cannot be read.
constexpr Duration default_stop_timeout = 90s;
constexpr Duration endless_grace = std::chrono::days{365};

std::string title(const std::string& unit) { return "unit " + unit; }

/// The undo record is the units that were stopped, one a line.
std::vector<std::string> stopped_units(const WorkloadEvents& events) {
  std::vector<std::string> units = io::split(events.record(), '\n');
  std::erase(units, "");
  return units;
}

void amend_record(WorkloadEvents& events, const std::string& unit, bool stopped) {
  std::vector<std::string> units = stopped_units(events);
  std::erase(units, unit);
  if (stopped) units.push_back(unit);
  events.set_record(io::join(units, "\n"));
}

class Units final : public Workload {
 public:
  explicit Units(Host& host) : bus_(host.bus), patterns_(host.config.units) {}

  [[nodiscard]] core::Traits traits() const override { return {"systemd", core::Role::local}; }
  Task<YesNo> present() override { co_return patterns_.empty() ? YesNo::no : YesNo::yes; }

  Task<Answer> prepare(WorkloadEvents& /*events*/, core::PrepareRequest /*request*/, bool /*recheck*/) override {
    co_return Answer::done();
  }

  Task<Answer> watch(WorkloadEvents& events, bool /*may_have_work*/) override {
    const auto jobs = bus_.subscribe(systemd::manager("JobRemoved"));
    if (!jobs) co_return jobs.error();
    while (!(*jobs)->lost()) {
      auto items = co_await running_units(graces_);
      if (!items) co_return items.error();
      // After the listing, so that no unit is seen gone before it is known how it went.
      bool job_ended = false;
      while (auto signal = co_await (*jobs)->take()) job_ended |= on_job_removed(events, std::move(*signal));
      if (const auto checked = co_await check_stopped(events, *items); !checked) co_return checked;
      events.list(std::move(*items));
      if (!job_ended) co_await io::race((*jobs)->wait(), io::sleep(unit_poll_interval));
    }
    co_return Answer::unknown("the system bus was lost");
  }

  /// A unit is stopped as it is configured to be, and never killed.
  Task<Answer> remove(WorkloadEvents& events, core::RemoveRequest request) override {
    const bool recorded = std::ranges::count(stopped_units(events), request.id) > 0;
    amend_record(events, request.id, true);
    co_await events.saved();
    const auto job = co_await systemd::queue_job(bus_, "StopUnit", request.id);
    if (job) stop_jobs_.insert(*job);
    const bool no_unit = job.error().code.ends_with(".NoSuchUnit");
    if (!recorded && (no_unit || failed_as(job, Cause::denied))) amend_record(events, request.id, false);
    co_return no_unit ? Answer::nothing_to_do(job.error().message) : Answer{without_value(job)};
  }

  Task<Answer> undo(WorkloadEvents& events) override {
    stop_jobs_.clear();
    graces_.clear();
    seen_running_.clear();
    Answer answer = Answer::done();
    for (const std::string& unit : stopped_units(events)) {
      const auto job = co_await systemd::queue_job(bus_, "StartUnit", unit);
      if (job) log::info("{}: started again", title(unit));
      if (job || job.error().code.ends_with(".NoSuchUnit") || job.error().code.ends_with(".UnitMasked")) {
        amend_record(events, unit, false);
      } else {
        answer = job.error().about(title(unit));
      }
    }
    co_return answer;
  }

  Task<Result<std::vector<core::Item>>> survey() override {
    Graces graces;
    co_return co_await running_units(graces);
  }

  Task<Findings> examine() override {
    const auto items = co_await survey();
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

 private:
  using Graces = std::map<std::string, Duration>;

  /// `graces` keeps each unit's stop timeout, so that it is asked for once.
  Task<Result<std::vector<core::Item>>> running_units(Graces& graces) {
    const auto units = co_await systemd::find_units(bus_, patterns_);
    if (!units) co_return units.error();
    std::vector<core::Item> items;
    for (const systemd::Unit& unit : *units) {
      if (unit.down() || unit.name == "lastcall.service" || unit.name == "lastcall-shutdown.service") continue;
      if (!graces.contains(unit.name)) {
        const auto timeout = co_await systemd::stop_timeout(bus_, unit);
        graces[unit.name] = timeout ? timeout->value_or(endless_grace) : default_stop_timeout;
      }
      // One that is only deactivating may be on its way to a restart, and still has to be asked.
      items.push_back({.id = unit.name,
                       .name = title(unit.name),
                       .grace = graces[unit.name],
                       .askable = true,
                       .leaving = unit.job == "stop"});
    }
    co_return items;
  }

  /// Whether it was one of our stop jobs.
  bool on_job_removed(WorkloadEvents& events, io::Message signal) {
    signal.u32();
    const std::string job = signal.text('o');
    const std::string unit = signal.text();
    const std::string result = signal.text();
    if (stop_jobs_.erase(job) == 0) return false;
    if (result != "done") events.note({title(unit), "its stop job ended as " + result, core::Effect::failed});
    return true;
  }

  /// A stop job is "done" even where it took a SIGKILL, and its signal can be missed. The unit's own result says.
  Task<Result<>> check_stopped(WorkloadEvents& events, std::vector<core::Item> running) {
    std::vector<std::string> stopped;
    std::ranges::copy_if(seen_running_, std::back_inserter(stopped), [&](const std::string& unit) {
      return std::ranges::count(running, unit, &core::Item::id) == 0;
    });
    Result<std::vector<systemd::Unit>> units{success};
    if (!stopped.empty()) units = co_await systemd::list_units(bus_);
    if (!units) co_return units.error();
    for (const systemd::Unit& unit : *units) {
      if (unit.state != "failed" || std::ranges::count(stopped, unit.name) == 0) continue;
      auto result = co_await systemd::type_property(bus_, unit, "Result");
      if (failed_as(result, Cause::transient)) co_return result.error();
      if (result && result->text() == "timeout")
        events.note({title(unit.name), "killed by systemd at its TimeoutStopSec", core::Effect::forced});
    }
    seen_running_.clear();
    for (const core::Item& item : running) seen_running_.insert(item.id);
    co_return success;
  }

  io::Bus& bus_;
  const std::vector<std::string>& patterns_;
  Graces graces_;
  std::set<std::string> stop_jobs_;
  std::set<std::string> seen_running_;  ///< by the last listing
};

}  // namespace

std::unique_ptr<Workload> make_units(Host& host) { return std::make_unique<Units>(host); }

}  // namespace lastcall::workload
