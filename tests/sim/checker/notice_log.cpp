#include "checker/notice_log.hpp"

#include "lastcall/aws/metadata.hpp"

// The times here are those that the manual promises. They are written out again, so that a wrong one in the agent
// shows.
namespace lastcall::sim {
namespace {

using core::DrainLevel;
using core::NoticeKind;

constexpr core::RequiredAction drain_and_scripts{DrainLevel::drain, true};

/// At start-up, a reply can wait a second for the instance's id and another for the disk.
constexpr Duration time_to_act = 3s;

Duration since_epoch(WallTime time) { return std::min(never, time - epoch); }

}  // namespace

Duration NoticeLog::first_reply(std::string_view path) const {
  const auto found = replies_.find(path);
  return found == replies_.end() ? never : found->second.first;
}

Duration NoticeLog::last_reply(std::string_view path) const {
  const auto found = replies_.find(path);
  return found == replies_.end() ? long_ago : found->second.second;
}

Duration NoticeLog::state_file_ready() const {
  const Host& host = world_.host;
  const Duration verified = boot_with_state_file_ == host.boots() ? long_ago : first_reply(Metadata::identity_path);
  return std::max({host.agent_since(), host.disk.stalled_until(Volume::state), verified});
}

bool NoticeLog::saved(Duration learned) const { return now() > std::max(learned, state_file_ready()) + time_to_act; }

const GivenNotice* NoticeLog::find(NoticeKind kind) const {
  const auto found = std::ranges::find(open, kind, &GivenNotice::kind);
  return found == open.end() ? nullptr : &*found;
}

std::pair<GivenNotice&, bool> NoticeLog::give(GivenNotice notice) {
  auto found = std::ranges::find(open, notice.id, &GivenNotice::id);
  if (found == open.end()) {
    if (open.empty()) episode_began = now();
    notice.given = now();
    first_given_.try_emplace(notice.id, now());
    found = open.insert(open.end(), std::move(notice));
  }
  const bool is_new = found->given_to_process == never || found->ended != never;
  if (is_new) found->given_to_process = now();
  found->ended = never;
  return {*found, is_new};
}

void NoticeLog::end(NoticeKind kind, const std::function<bool(const GivenNotice&)>& which) {
  for (GivenNotice& notice : open) {
    if (notice.kind == kind && (!which || which(notice))) notice.ended = std::min(notice.ended, now());
  }
}

void NoticeLog::add_window(const GivenNotice& notice, Duration end, bool hard) {
  if (end <= now()) end = now() + 10s;
  const bool outlasts_deadline = notice.kind == NoticeKind::spot || notice.kind == NoticeKind::shutdown;
  windows.push_back({notice.id, now(), end, hard, outlasts_deadline ? notice.expires : end + time_to_act});
}

void NoticeLog::on_spot(const std::optional<core::Interruption>& spot) {
  const Duration time = spot ? since_epoch(spot->time) : long_ago;
  if (now() > time + 10min) {
    spot_empty_since_ = std::min(spot_empty_since_, now());
    return end(NoticeKind::spot, [&](const GivenNotice& notice) {
      if (notice.deadline == never) return now() > spot_empty_since_ + 1min + 1s;
      return !spot && !notice.id.ends_with("terminate") && now() > std::max(notice.deadline, spot_empty_since_) + 3s;
    });
  }
  spot_empty_since_ = never;
  const bool dated = time < now() + 11min;
  const auto [notice, is_new] = give({.kind = NoticeKind::spot,
                                      .id = fmt::format("spot {} {}", time.count(), spot->action),
                                      .action = drain_and_scripts,
                                      .deadline = dated ? time : never,
                                      .expires = dated ? time + 10min + clock_tolerance : never});
  if (is_new && dated) add_window(notice, time, true);
}

void NoticeLog::on_target(const std::string& target) {
  const bool repeated = std::exchange(last_target_, target) == target;
  if (target == "InService") in_service_given_ = std::min(in_service_given_, now());
  ever_in_service_ |= target == "InService";
  if (target != "Terminated" && !target.starts_with("Warmed")) return repeated ? end(NoticeKind::scale_in) : void();
  if (target != "Terminated" && !ever_in_service_) return;
  const auto [notice, is_new] = give({NoticeKind::scale_in, "scale-in", drain_and_scripts});
  const bool has_hook = std::ranges::any_of(world_.group.hooks, [](const GroupHook& hook) {
    return hook.ours() && hook.transition == core::Transition::terminating;
  });
  // Only the state file tells the agent that a move to the warm pool is a scale-in.
  const bool may_be_news = is_new || !repeated || (target != "Terminated" && !saved(long_ago));
  if (!has_hook || !may_be_news) return;
  add_window(notice, now() + settings_.scale_in_timeout, true);
  const Duration state_file = world_.host.disk.stalled_until(Volume::state);
  if (target != "Terminated" && state_file > now()) add_window(notice, state_file + settings_.scale_in_timeout, true);
}

/// The scale-in's deadline comes from its hooks. If it has passed when they are learned, a short window follows.
void NoticeLog::on_hooks_described() {
  const GivenNotice* scale_in = find(NoticeKind::scale_in);
  if (scale_in && now() >= scale_in->given + settings_.scale_in_timeout) add_window(*scale_in, now(), true);
}

void NoticeLog::on_rebalance(bool present) {
  if (std::exchange(rebalance_present_, present) || !present) return;
  const DrainLevel level = settings_.rebalance_action;
  GivenNotice& notice = give({NoticeKind::rebalance, "rebalance", {level, level == DrainLevel::drain}}).first;
  // It can wait 30 s for the state file, and is then taken from the next poll.
  const Duration late = saved(long_ago) ? 0s : std::max(now(), world_.metadata.recovered()) - now() + 35s;
  notice.expires = now() + std::min<Duration>(late, 10min) + settings_.rebalance_min_age + settings_.rebalance_expire;
}

void NoticeLog::on_maintenance(const core::Schedule& schedule) {
  std::set<std::string> listed;
  for (const core::ScheduledEvent& event : schedule.active) {
    const Duration time = since_epoch(event.not_before);
    const bool stops = event.code == "instance-stop";
    const bool drains = event.code != "system-maintenance" &&
                        (settings_.maintenance_lead || world_.has_kubernetes || world_.has_ecs || world_.has_nomad);
    const auto [notice, is_new] = give({.kind = NoticeKind::maintenance,
                                        .id = fmt::format("{} {}", event.code, time.count()),
                                        .action = drains ? drain_and_scripts : core::RequiredAction{},
                                        .acts_from = time - settings_.maintenance_lead.value_or(30min),
                                        .deadline = time,
                                        .expires = event.not_after && !stops ? since_epoch(*event.not_after) : never});
    if (is_new && time > now()) add_window(notice, time, false);
    listed.insert(notice.id);
  }
  end(NoticeKind::maintenance, [&](const GivenNotice& notice) { return !listed.contains(notice.id); });
}

void NoticeLog::on_metadata_reply(const Call& call, const io::Response& reply) {
  const bool found = reply.status == 200;
  if (!found && (reply.status != 404 || call.path.starts_with(Metadata::role_path))) return;
  replies_.try_emplace(call.path, now(), now()).first->second.second = now();
  if (call.path == Metadata::spot_path) {
    on_spot(found ? std::optional{*aws::parse_interruption(reply.body)} : std::nullopt);
  } else if (call.path == Metadata::target_path && found) {
    on_target(reply.body);
  } else if (call.path == Metadata::rebalance_path) {
    on_rebalance(found);
  } else if (call.path == Metadata::maintenance_path) {
    on_maintenance(*aws::parse_schedule(reply.body));
  }
}

void NoticeLog::send_drain(std::optional<Duration> within) {
  const auto on_reply = [this, sent = now()](const io::Reply& /*reply*/) {
    drain_saved_ = drain_saved_ && drain_accepted_ > last_resume_;
    if (!drain_saved_) drain_accepted_ = sent;
  };
  if (!world_.host.command(core::event::DrainRequested{within}, on_reply)) return;
  ++drains_sent_;
  const GivenNotice& notice = give({NoticeKind::manual, "manual", drain_and_scripts}).first;
  if (within) add_window(notice, now() + *within, true);
}

void NoticeLog::send_resume() {
  const auto on_reply = [this, sent = now(), has_state = saved(long_ago),
                         drains = drains_sent_](const io::Reply& reply) {
    if (reply.status == 200 && has_state && drains == drains_sent_ && now() < sent + 10ms) end(NoticeKind::manual);
  };
  if (world_.host.command(core::event::ResumeRequested{}, on_reply)) last_resume_ = now();
}

void NoticeLog::follow_shutdown() {
  const Systemd& systemd = world_.systemd;
  const Duration answers_from = systemd.recovered(10s) + 8 * systemd.latency();
  if (systemd.shutdown.empty()) {
    const Duration asked = std::max(answers_from, world_.host.agent_since() + 8 * systemd.latency());
    if (now() > std::max(asked, systemd.shutdown_began + 8 * systemd.latency())) end(NoticeKind::shutdown);
    return;
  }
  const bool drains = settings_.shutdown_action == core::ShutdownAction::drain && systemd.shutdown == "poweroff";
  const std::string id = fmt::format("shutdown {}", systemd.shutdown_began.count());
  const auto [notice, is_new] =
      give({NoticeKind::shutdown, id, {drains ? DrainLevel::drain : DrainLevel::notify, true}});
  // If systemd is slow to say how long the delay is, the agent must assume the shortest.
  const bool prompt = now() > answers_from && systemd.latency() < 100ms;
  if (is_new || !prompt) add_window(notice, systemd.shutdown_began + (prompt ? systemd.inhibit_delay : 1s), false);
}

void NoticeLog::update() {
  follow_shutdown();
  if (saved(long_ago)) boot_with_state_file_ = world_.host.boots();
  in_service_saved_ |= saved(in_service_given_);
  drain_saved_ |= drain_accepted_ > last_resume_ && saved(drain_accepted_);
  for (const GivenNotice& notice : open) {
    last_open = now();
    if (now() + clock_tolerance < notice.acts_from) continue;
    if (notice.action.level >= DrainLevel::cordon) last_cordon = now();
    if (notice.action.level == DrainLevel::drain) last_drain = now();
    if (notice.action.scripts) last_scripts = now();
  }
  std::erase_if(open, [this](const GivenNotice& notice) {
    if (!saved(std::min(notice.ended, notice.expires))) return false;
    for (GivenWindow& window : windows) {
      if (window.notice != notice.id) continue;
      window.applies_until = std::min(window.applies_until, now());
      window.notice_closed = std::min(window.notice_closed, now());
    }
    return true;
  });
}

void NoticeLog::on_agent_exit() {
  for (GivenNotice& notice : open) notice.given_to_process = notice.ended = never;
  if (!drain_saved_) drain_accepted_ = long_ago;
  replies_.clear();
  spot_empty_since_ = never;
  in_service_given_ = never;
  last_target_.clear();
  rebalance_present_ = false;
}

/// From when the running agent must be acting on the notice. `never` if it may think that the notice is over.
Duration NoticeLog::known_since(const GivenNotice& notice) const {
  const Metadata& metadata = world_.metadata;
  const bool resumed = last_resume_ >= first_given_.at(notice.id);
  const Duration with_state_file = std::max(notice.given_to_process, state_file_ready());
  if (notice.ended != never) return never;
  switch (notice.kind) {
    case NoticeKind::spot:
      return metadata.spot && since_epoch(metadata.spot->time) == notice.deadline && now() < notice.deadline
                 ? notice.given_to_process
                 : never;
    case NoticeKind::scale_in:
      if (metadata.target != last_target_) return never;
      if (last_target_ == "Terminated") return notice.given_to_process;
      return in_service_saved_ && last_target_.starts_with("Warmed") ? with_state_file : never;
    case NoticeKind::rebalance: {
      // Only the first is certain. The end of a Spot stop ends it too.
      const Duration given = first_given_.at(notice.id);
      const bool over = resumed || first_given_.size() > 1 || now() > given + settings_.rebalance_expire;
      return over || !metadata.rebalance ? never : with_state_file + settings_.rebalance_min_age;
    }
    case NoticeKind::maintenance: {
      // With its disk stalled, the agent learns only at the next poll that there is a scheduler.
      const Duration disk = world_.host.disk.stalled_until(Volume::root);
      if (resumed || !notice.id.starts_with("instance-stop") || last_reply(Metadata::maintenance_path) <= disk)
        return never;
      return std::max({with_state_file, notice.acts_from + clock_tolerance, last_reply(Metadata::maintenance_path)});
    }
    case NoticeKind::manual:
      return drain_accepted_ > last_resume_ ? std::max(drain_accepted_, state_file_ready()) : never;
    case NoticeKind::shutdown:
      break;
  }
  return never;
}

RequiredDrain NoticeLog::required() const {
  RequiredDrain drain;
  for (const GivenNotice& notice : open) {
    const Duration since = std::max(known_since(notice), world_.host.agent_since()) + time_to_act;
    if (since > now() || notice.action.level == DrainLevel::notify) continue;
    const bool going_away = notice.kind == NoticeKind::spot || notice.kind == NoticeKind::scale_in;
    if (notice.kind == NoticeKind::spot) drain.spot = {notice.id, since, notice.deadline, true};
    if (std::tuple{notice.action.level, going_away, -since} <= std::tuple{drain.level, drain.going_away, -drain.since})
      continue;
    drain = {since, notice.action.level, going_away, drain.spot};
  }
  return drain;
}

}  // namespace lastcall::sim
