#include "lastcall/report/webhook.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <span>

#include "lastcall/io/text.hpp"

namespace lastcall::report {
namespace {

constexpr std::size_t max_slack_problems = 20;

/// Generous, because a slow receiver that is timed out gets the same report again and again.
constexpr Duration receiver_timeout = 20s;

/// So that a pod's name or a server's message cannot become a link or an @channel.
std::string slack_escape(std::string text) {
  boost::algorithm::replace_all(text, "&", "&amp;");
  boost::algorithm::replace_all(text, "<", "&lt;");
  boost::algorithm::replace_all(text, ">", "&gt;");
  return text;
}

std::string headline(core::ReportType type, const core::View& view) {
  const core::DrainContext& context = view.context;
  const std::string notice = fmt::format("{} {}{}", context.kind.value_or(core::NoticeKind::manual),
                                         context.rehearsal ? "rehearsal" : "notice",
                                         context.detail.empty() ? "" : " (" + context.detail + ")");
  if (type == core::ReportType::resuming) return ":arrows_counterclockwise: *resuming* after a " + notice;
  if (type == core::ReportType::notice || !view.episode || !view.episode->outcome) {
    return fmt::format(":warning: *{}*{}", notice, context.deadline ? ", deadline " + to_text(*context.deadline) : "");
  }
  static constexpr std::array icons{":white_check_mark:", ":large_orange_diamond:", ":x:"};
  const core::Outcome outcome = *view.episode->outcome;
  std::string text =
      fmt::format("{} *drained: {}* after a {}", icons.at(static_cast<std::size_t>(outcome)), outcome, notice);
  if (view.drain_began && view.drain_ended) text += ", in " + roughly(*view.drain_ended - *view.drain_began);
  if (view.time_left) text += fmt::format(", with {} left", roughly(*view.time_left));
  return text;
}

std::string slack_text(core::ReportType type, const Snapshot& snapshot) {
  const core::View& view = snapshot.view;
  const aws::Identity self = snapshot.identity.value_or(aws::Identity{.instance_id = "unknown instance"});
  std::vector<std::string> details{self.instance_id,
                                   self.type,
                                   self.zone,
                                   view.group ? "group " + *view.group : "",
                                   "episode " + view.context.episode,
                                   view.observe_only ? "observe only" : "",
                                   view.context.user.empty() ? "" : "by " + view.context.user};
  std::erase(details, "");
  std::vector<std::string> lines{headline(type, view), io::printable(io::join(details, ", "))};
  if (!view.context.reason.empty()) lines.push_back("reason: " + io::printable(view.context.reason));
  if (type == core::ReportType::outcome && view.episode) {
    const auto& problems = view.episode->problems;
    for (const core::Problem& problem : std::span{problems}.first(std::min(problems.size(), max_slack_problems))) {
      lines.push_back(io::printable(fmt::format("• {} ({}): {}", problem.name, problem.effect, problem.cause), 300));
    }
    if (problems.size() > max_slack_problems)
      lines.push_back(fmt::format("and {} more", problems.size() - max_slack_problems));
  }
  return slack_escape(io::join(lines, "\n"));
}

}  // namespace

json::Value webhook_body(config::Webhook::Format format, const core::Report& report, Snapshot snapshot) {
  // A report describes its own notice and episode, even if another notice is the primary one by the time that it is
  // sent.
  core::View& view = snapshot.view;
  if (view.last_episode && view.last_episode->id == report.context.episode) view.episode = view.last_episode;
  if (view.context.deadline != report.context.deadline) {
    view.time_left.reset();
    if (report.context.deadline) view.time_left = std::max(Duration{}, *report.context.deadline - snapshot.time);
  }
  view.context = report.context;

  if (format == config::Webhook::Format::slack) return json::object{{"text", slack_text(report.type, snapshot)}};
  json::Value body = to_json(snapshot);
  body.as_object()["event"] = name(report.type);
  return body;
}

Task<Result<>> deliver(io::HttpClient& http, config::Webhook webhook, core::Report report, Snapshot snapshot) {
  io::Request request{.method = "POST",
                      .url = webhook.url,
                      .headers = {"Content-Type: application/json"},
                      .body = json::write(webhook_body(webhook.format, report, std::move(snapshot))),
                      .timeout = receiver_timeout};
  const auto response = co_await http.send(std::move(request));
  if (!response) co_return response.error();
  if (!response->ok()) co_return response->failure();
  co_return success;
}

}  // namespace lastcall::report
