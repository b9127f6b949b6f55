#include "lastcall/report/webhook.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <span>

#include "lastcall/io/text.hpp"

namespace lastcall::report {
namespace {

constexpr std::size_t most_slack_problems = 20;

/// A receiver that is given up on too soon gets the same report again and again.
constexpr Duration receiver_timeout = 20s;

/// So that a pod's name or a server's message cannot become a link or an @channel.
std::string slack_escape(std::string text) {
  boost::algorithm::replace_all(text, "&", "&amp;");
  boost::algorithm::replace_all(text, "<", "&lt;");
  boost::algorithm::replace_all(text, ">", "&gt;");
  return text;
}

std::string headline(core::Topic topic, const core::View& view) {
  const core::Occasion& occasion = view.occasion;
  const std::string notice = fmt::format("{} notice{}", occasion.kind.value_or(core::Kind::manual),
                                         occasion.detail.empty() ? "" : " (" + occasion.detail + ")");
  if (topic == core::Topic::resuming) return ":arrows_counterclockwise: *resuming* after a " + notice;
  if (topic == core::Topic::notice || !view.episode || !view.episode->outcome) {
    return fmt::format(":warning: *{}*{}", notice,
                       occasion.deadline ? ", deadline " + to_text(*occasion.deadline) : "");
  }
  static constexpr std::array icons{":white_check_mark:", ":large_orange_diamond:", ":x:"};
  const core::Outcome outcome = *view.episode->outcome;
  std::string text =
      fmt::format("{} *drained: {}* after a {}", icons.at(static_cast<std::size_t>(outcome)), outcome, notice);
  if (view.drain_began && view.drain_ended) text += ", in " + roughly(*view.drain_ended - *view.drain_began);
  if (view.time_left) text += fmt::format(", with {} left", roughly(*view.time_left));
  return text;
}

std::string slack_text(core::Topic topic, const Snapshot& snapshot) {
  const core::View& view = snapshot.view;
  const aws::Identity self = snapshot.identity.value_or(aws::Identity{.instance_id = "unknown instance"});
  std::vector<std::string> facts{self.instance_id, self.type, self.zone, view.group ? "group " + *view.group : "",
                                 "episode " + view.occasion.episode};
  std::erase(facts, "");
  std::vector<std::string> lines{headline(topic, view), io::printable(io::join(facts, ", "))};
  if (topic == core::Topic::outcome && view.episode) {
    const auto& problems = view.episode->problems;
    for (const core::Problem& problem : std::span{problems}.first(std::min(problems.size(), most_slack_problems))) {
      lines.push_back(io::printable(fmt::format("• {} ({}): {}", problem.name, problem.effect, problem.cause), 300));
    }
    if (problems.size() > most_slack_problems)
      lines.push_back(fmt::format("and {} more", problems.size() - most_slack_problems));
  }
  return slack_escape(io::join(lines, "\n"));
}

}  // namespace

json::Value webhook_body(config::Webhook::Format format, const core::Report& report, Snapshot snapshot) {
  // A report is about its own notice and episode, whatever drives the host by the time that it is sent.
  core::View& view = snapshot.view;
  if (view.last_episode && view.last_episode->id == report.occasion.episode) view.episode = view.last_episode;
  if (view.occasion.deadline != report.occasion.deadline) {
    view.time_left.reset();
    if (report.occasion.deadline) view.time_left = std::max(Duration{}, *report.occasion.deadline - snapshot.time);
  }
  view.occasion = report.occasion;

  if (format == config::Webhook::Format::slack) return json::object{{"text", slack_text(report.topic, snapshot)}};
  json::Value body = to_json(snapshot);
  body.as_object()["event"] = name(report.topic);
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
