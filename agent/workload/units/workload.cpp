#include <set>

#include "lastcall/io/log.hpp"
#include "lastcall/io/systemd.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/workload/units/unit_finder.hpp"
#include "lastcall/workload/units/unit_starter.hpp"
#include "lastcall/workload/units/units.hpp"

namespace lastcall::workload::units {
namespace {

namespace systemd = io::systemd;

/// A signal says when one of our jobs ends. Polling finds units that start or stop by themselves.
constexpr Duration unit_poll_interval = 1s;

/// The undo record is the units that were stopped, one a line.
std::vector<std::string> parse_record(const std::string& record) {
  std::vector<std::string> units = io::split(record, '\n');
  std::erase(units, "");
  return units;
}

std::string record_without(const std::string& record, const std::vector<std::string>& dropped) {
  std::vector<std::string> units = parse_record(record);
  std::erase_if(units, [&](const std::string& unit) { return std::ranges::count(dropped, unit) > 0; });
  return io::join(units, "\n");
}

std::string record_with(const std::string& record, const std::vector<std::string>& added) {
  std::vector<std::string> units = parse_record(record_without(record, added));
  std::ranges::copy(added, std::back_inserter(units));
  return io::join(units, "\n");
}

std::string merge_records(const std::string& older, const std::string& newer) {
  return record_with(older, parse_record(newer));
}

class Units final : public Workload {
 public:
  Units(io::Bus& bus, Settings settings)
      : bus_(bus),
        settings_(std::move(settings)),
        finder_(bus, settings_),
        finder_at_rest_(bus, settings_),
        starter_(bus) {}

  [[nodiscard]] core::Traits traits() const override {
    return {.name = workload_name, .role = core::Role::local, .merge_records = merge_records};
  }

  Task<YesNo> present() override { co_return settings_.patterns().empty() ? YesNo::no : YesNo::yes; }

  Task<Answer> prepare(WorkloadEvents& /*events*/, core::PrepareRequest /*request*/, bool /*recheck*/) override {
    starter_.forget();
    co_return Answer::done();
  }

  Task<Answer> watch(WorkloadEvents& events, bool /*may_have_work*/) override {
    const auto jobs = bus_.subscribe(systemd::manager("JobRemoved"));
    if (!jobs) co_return jobs.error();
    while (!(*jobs)->lost()) {
      auto found = co_await finder_.find();
      if (!found) co_return found.error();
      // Read the signals after the listing, so that a unit's result is known before it is reported gone.
      bool job_ended = false;
      while (auto signal = co_await (*jobs)->take()) job_ended |= on_job_removed(events, *signal);
      if (const auto checked = co_await check_stopped(events, *found); !checked) co_return checked;
      events.list(std::move(found->items));
      if (!job_ended) co_await io::race((*jobs)->wait(), io::sleep(unit_poll_interval));
    }
    co_return Answer::unknown("the system bus was lost");
  }

  /// It stops the unit's whole group. A unit is stopped as it is configured to be, and never killed.
  Task<Answer> remove(WorkloadEvents& events, core::RemoveRequest request) override {
    const auto found = co_await finder_.find();
    if (!found) co_return found.error();
    const auto item = std::ranges::find(found->items, request.id, &core::Item::id);
    if (item == found->items.end()) co_return Answer::nothing_to_do("it has stopped");
    if (!item->blocker.empty()) co_return Answer::failed(item->blocker);
    if (item->leaving) co_return Answer::done();
    const StopGroup& group =
        *std::ranges::find_if(found->groups, [&](const StopGroup& each) { return each.members.contains(request.id); });

    const std::vector<std::string> recorded = parse_record(events.undo_record());
    std::vector<std::string> added;
    for (const core::Item& each : found->items) {
      if (group.members.contains(each.id) && !each.leaving && std::ranges::count(recorded, each.id) == 0)
        added.push_back(each.id);
    }
    events.set_undo_record(record_with(events.undo_record(), added));
    co_await events.saved();
    const auto stopped = co_await stop(group, found->items, request.id);
    if (failed_as(stopped, Cause::denied)) events.set_undo_record(record_without(events.undo_record(), added));
    co_return failed_with(stopped, systemd::no_such_unit) ? Answer::nothing_to_do(stopped.error().message)
                                                          : Answer{stopped};
  }

  Task<Answer> undo(WorkloadEvents& events) override {
    stop_jobs_.clear();
    seen_running_.clear();
    finder_.forget();
    if (events.undo_record().empty()) co_return Answer::nothing_to_do();
    const auto answers = co_await starter_.advance(parse_record(events.undo_record()));
    if (!answers) co_return answers.error();

    std::vector<std::string> settled;
    std::vector<Answer> pending;
    for (const auto& [unit, answer] : *answers) {
      if (answer.is(core::Status::done)) log::write(log::Level::info, "started again", title(unit));
      if (answer.is(core::Status::nothing_to_do))
        log::write(log::Level::info, "not started again: " + answer.reason, title(unit));
      if (answer.is(core::Status::failed)) events.report({title(unit), answer.reason, core::Effect::noted});
      if (answer.succeeded()) {
        settled.push_back(unit);
      } else {
        pending.push_back(answer);
      }
    }
    events.set_undo_record(record_without(events.undo_record(), settled));
    if (pending.empty()) starter_.forget();
    co_return core::worst_of(pending);
  }

  Task<Result<core::Preview>> dry_run(WorkloadEvents& /*events*/) override {
    UnitFinder finder{bus_, settings_};
    auto found = co_await finder.find();
    if (!found) co_return found.error();
    co_return core::Preview{.items = std::move(found->items)};
  }

  Task<Summary> summarise(WorkloadEvents& events) override {
    if (!events.undo_record().empty()) co_return Summary{io::some_of(parse_record(events.undo_record()))};
    const auto found = co_await finder_at_rest_.find();
    if (!found) co_return Summary{.problem = found.error().message};
    if (found->groups.empty()) co_return Summary{.problem = "no unit matches " + io::some_of(settings_.patterns())};
    Summary summary;
    std::vector<std::string> names;
    for (const StopGroup& group : found->groups) {
      names.push_back(group.named);
      if (group.includes_agent())
        summary.problem = fmt::format("stopping {} would stop lastcall.service too", group.named);
    }
    summary.drains = io::some_of(names);
    co_return summary;
  }

 private:
  /// Triggers go first, or they could start a unit again. The named unit's stop takes the other members with it, except
  /// those that hang on an inactive one. So the member that was asked for is stopped by name too.
  Task<Result<>> stop(StopGroup group, std::vector<core::Item> running, std::string member) {
    std::vector<std::string> units = group.triggers;
    std::erase_if(units,
                  [&](const std::string& unit) { return std::ranges::count(running, unit, &core::Item::id) == 0; });
    units.push_back(group.named);
    if (std::ranges::count(units, member) == 0) units.push_back(member);
    for (const std::string& unit : units) {
      const auto job = co_await systemd::queue_job(bus_, "StopUnit", unit);
      if (job) stop_jobs_.insert(*job);
      // Another unit that cannot be stopped stays an item, and must not keep this one from its SIGTERM.
      if (!job && unit == group.named) co_return job.error();
    }
    co_return success;
  }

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
  Task<Result<>> check_stopped(WorkloadEvents& events, const FoundUnits& found) {
    const std::set<std::string> seen = seen_running_;  // a copy, because an undo can clear it at any wait
    for (const std::string& name : seen) {
      const auto unit = found.loaded.find(name);
      if (unit == found.loaded.end() || unit->second.state != "failed") continue;
      auto result = co_await systemd::type_property(bus_, unit->second, "Result");
      if (failed_as(result, Cause::transient)) co_return result.error();
      if (result && json::text(*result) == "timeout")
        events.report({title(name), "killed by systemd at its TimeoutStopSec", core::Effect::forced});
    }
    seen_running_.clear();
    for (const core::Item& item : found.items) seen_running_.insert(item.id);
    co_return success;
  }

  io::Bus& bus_;
  Settings settings_;
  UnitFinder finder_;
  UnitFinder finder_at_rest_;  ///< apart, so that a drain reads stop timeouts afresh
  UnitStarter starter_;
  std::set<std::string> stop_jobs_;
  std::set<std::string> seen_running_;  ///< by the last listing
};

}  // namespace

std::unique_ptr<Workload> make_workload(io::Bus& bus, Settings settings) {
  return std::make_unique<Units>(bus, std::move(settings));
}

}  // namespace lastcall::workload::units
