#include "lastcall/report/status.hpp"

#include "lastcall/io/text.hpp"
#include "lastcall/report/protection.hpp"

namespace lastcall::report {
namespace {

constexpr int status_version = 1;

json::array to_json(const std::vector<core::Problem>& problems) {
  json::array list;
  for (const core::Problem& problem : problems) {
    json::object fields{{"name", problem.name}, {"cause", problem.cause}, {"effect", name(problem.effect)}};
    if (!problem.owner.empty()) fields["owner"] = problem.owner;
    list.push_back(std::move(fields));
  }
  return list;
}

json::Value to_json(const std::optional<core::Episode>& episode) {
  if (!episode) return nullptr;
  return {{"id", episode->id},
          {"notice", json::from(episode->kind)},
          {"began", json::from(episode->began.wall)},
          {"ended", episode->ended ? json::from(episode->ended->wall) : nullptr},
          {"outcome", json::from(episode->outcome)},
          {"rehearsal", episode->rehearsal},
          {"problems", to_json(episode->problems)}};
}

}  // namespace

json::Value to_json(const Snapshot& snapshot) {
  const core::View& view = snapshot.view;
  const aws::Identity self = snapshot.identity.value_or(aws::Identity{});
  json::array notices;
  for (const core::NoticeView& notice : view.notices) {
    notices.push_back({{"kind", name(notice.rehearses.value_or(notice.kind))},
                       {"detail", json::from(notice.detail)},
                       {"action", notice.action},
                       {"seen", json::from(notice.seen)},
                       {"deadline", json::from(notice.deadline)},
                       {"rehearsal", notice.rehearses.has_value()},
                       {"reason", json::from(notice.reason)},
                       {"user", json::from(notice.user)}});
  }
  json::array waiting;
  for (const core::Wait& wait : view.waiting) waiting.push_back({{"name", wait.name}, {"reason", wait.reason}});
  json::object sources;
  for (const auto& [kind, health] : snapshot.sources) {
    sources[name(kind)] = {{"healthy", health.healthy()},
                           {"last_success", json::from(health.last_success)},
                           {"error", json::from(health.error)}};
  }
  return {{"version", status_version},
          {"time", json::from(snapshot.time)},
          {"agent_version", LASTCALL_VERSION},
          {"phase", snapshot.stopped ? "stopped" : name(view.phase)},
          {"observe_only", view.observe_only},
          {"notice", json::from(view.context.kind)},
          {"detail", json::from(view.context.detail)},
          {"rehearsal", view.context.rehearsal},
          {"reason", json::from(view.context.reason)},
          {"user", json::from(view.context.user)},
          {"deadline", json::from(view.context.deadline)},
          {"seconds_left", view.time_left ? json::Value(*view.time_left / 1s) : nullptr},
          {"accepting_work", view.accepting_work},
          {"stop_by", json::from(view.stop_by)},
          {"outcome", view.episode ? json::from(view.episode->outcome) : nullptr},
          {"episode", json::from(view.context.episode)},
          {"began", view.episode ? json::from(view.episode->began.wall) : nullptr},
          {"drain_began", json::from(view.drain_began)},
          {"drain_ended", json::from(view.drain_ended)},
          {"instance",
           {{"id", json::from(self.instance_id)},
            {"type", json::from(self.type)},
            {"zone", json::from(self.zone)},
            {"region", json::from(self.region)},
            {"group", json::from(view.group)}}},
          {"notices", std::move(notices)},
          {"waiting", std::move(waiting)},
          {"running_hooks", view.running_scripts},
          {"pending_calls", view.pending_calls},
          {"problems", view.episode ? to_json(view.episode->problems) : json::array{}},
          {"sources", std::move(sources)},
          {"protection", describe_protection(snapshot)},
          {"config_stale", snapshot.config != ConfigState::current},
          {"needs_restart", snapshot.config == ConfigState::needs_restart},
          {"config_invalid", snapshot.config == ConfigState::invalid},
          {"config_errors", json::from(snapshot.config_errors)},
          {"warnings", json::from(snapshot.warnings)},
          {"last_episode", to_json(view.last_episode)}};
}

std::optional<std::string> unwatched_reason(const Sources& sources) {
  for (const auto& [kind, health] : sources) {
    if (kind != core::NoticeKind::spot && kind != core::NoticeKind::scale_in) continue;
    if (health.blind()) {
      return fmt::format("blind to {} notices: {}", kind, health.error.empty() ? "no answer yet" : health.error);
    }
  }
  return std::nullopt;
}

std::string status_line(const Snapshot& snapshot) {
  const core::View& view = snapshot.view;
  if (snapshot.stopped) return "stopped";
  std::string line{name(view.phase)};
  if (view.observe_only) line += " (observe only)";
  if (view.context.kind)
    line += fmt::format(": {} {}", *view.context.kind, view.context.rehearsal ? "rehearsal" : "notice");
  if (view.context.deadline) line += ", deadline " + to_text(*view.context.deadline);
  if (view.episode && view.episode->outcome) line += fmt::format(", outcome {}", *view.episode->outcome);
  if (!view.waiting.empty()) line += "; waiting for " + view.waiting.front().name;
  if (view.waiting.size() > 1) line += fmt::format(" and {} more", view.waiting.size() - 1);
  if (const auto blind = unwatched_reason(snapshot.sources)) line += "; " + *blind;
  if (!snapshot.config_errors.empty()) line += "; part of the configuration was skipped";
  return io::printable(line, 300);
}

}  // namespace lastcall::report
