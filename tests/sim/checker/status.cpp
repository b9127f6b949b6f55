// Is what status.json says true?
#include "checker/checker.hpp"

namespace lastcall::sim {

void Checker::check_status(const Disk::Job& write) {
  const json::Value status = world_.status();
  phase_ = json::text(status, "/phase");
  accepting_work_ = json::flag(status, "/accepting_work");
  waits_only_for_service_ = json::list(status, "/notices").empty() && json::list(status, "/waiting").size() == 1 &&
                            json::text(status, "/waiting/0/name") == "load balancer";

  if (json::flag(status, "/sources/spot/healthy") && write.began >= world_.host.agent_since()) {
    // A poll and its token can each take 20 s to fail, and the file may have been waiting for its disk.
    const Duration reply = notices.last_reply(Metadata::spot_path);
    const Duration stalled = std::max(world_.host.disk.stalled_until(Volume::run), world_.host.agent_since());
    expect(reply != long_ago && write.began < std::max(reply, stalled) + 65s, Promise::earns_clean,
           "the Spot path is shown as healthy, with no reply to show it");
  }

  const std::string began = json::text(status, "/drain_began");
  const std::string drain = json::text(status, "/episode") + began;
  if (!began.empty()) {
    // What is written was rendered up to a second earlier.
    const DrainStart start = drain_starts_.try_emplace(drain, DrainStart{last_status_ - 2s, now()}).first->second;
    const std::string ended = json::text(status, "/drain_ended");
    if (!ended.empty() && outcomes_checked_.insert(drain + ended).second) check_outcome(status, start);
  }
  if (write.end < write.began + 10ms && write.began > world_.host.disk.stalled_until(Volume::run) + 10ms &&
      notices.saved(long_ago))
    last_status_ = write.began;
}

void Checker::check_outcome(const json::Value& status, DrainStart start) {
  const Scripts& scripts = world_.host.scripts;
  const bool clean = json::text(status, "/outcome") == "clean";
  const bool hurried = now() > start.earliest + settings_.script_timeout ||
                       std::ranges::any_of(notices.windows, [&](const GivenWindow& window) {
                         return window.notice_closed >= start.earliest && now() >= window.half() - settings_.reserve;
                       });
  const bool unlisted = world_.host.disk.stalled_until(Volume::root) > start.earliest;
  const bool no_fork_in_pre_drain = std::ranges::any_of(notices.windows, [&](const GivenWindow& window) {
    return window.notice_closed >= start.earliest && scripts.exhausted_until + 5s >= window.quarter();
  });
  for (const Script& script : scripts.installed) {
    if (script.title().find("drain/") == std::string::npos) continue;
    bool started = false;
    bool passed = false;
    for (const ScriptRun& run : scripts.runs) {
      if (run.script.title() != script.title() || run.began < start.earliest) continue;
      started = true;
      passed |= run.exit && *run.exit;
    }
    expect(passed || !clean, Promise::earns_clean, "the outcome is clean, but {} has not passed", script.title());
    const bool could_not_start = unlisted || (script.stage == core::Stage::pre_drain && no_fork_in_pre_drain);
    expect(started || hurried || could_not_start, Promise::survives_failures,
           "the drain ends with time left, but {} has not run", script.title());
  }

  const auto drains = [](const json::Value& notice) { return json::text(notice, "/action") == "drain"; };
  if (!clean || std::ranges::none_of(json::list(status, "/notices"), drains)) return;
  const std::string left = work_left(last_status_ - 2s, false);
  expect(left.empty(), Promise::earns_clean, "the outcome is clean, but {} runs", left);
  for (const Change& change : world_.timeline.changes) {
    const bool forced = change.op == Op::delete_pod || change.op == Op::stop_task || change.op == Op::stop_task_locally;
    expect(!forced || change.sent < std::max(start.latest, state_lost_) || change.sent > last_status_ - 2s,
           Promise::earns_clean, "the outcome is clean after {} {}", change.op, change.object);
  }
  for (const TargetGroup& group : world_.elb.groups) {
    // The manual exempts a denied look-up, which is what a stock role gets, and a host that may be in no group.
    const bool exempt = std::max(world_.group.last_denial, world_.metadata.recovered(0s)) + 1min > start.earliest;
    expect(!group.attached || group.registered_since > start.earliest || exempt, Promise::earns_clean,
           "the outcome is clean, but the instance is in target group {}", group.name);
  }
}

}  // namespace lastcall::sim
