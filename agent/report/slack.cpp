#include "lastcall/report/slack.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "lastcall/core/types.hpp"
#include "lastcall/io/dates.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::report {
namespace {

constexpr std::size_t max_slack_problems = 20;

/// The field's text after `prefix`, or nothing if it has none.
std::string field_after(std::string_view prefix, const json::Value& report, std::string_view pointer) {
  return io::prefixed(prefix, json::text(report, pointer));
}

std::string slack_headline(const json::Value& report) {
  const std::string event = json::text(report, "/event");
  const std::string detail = json::text(report, "/detail");
  const std::string notice =
      fmt::format("{} {}{}", json::text(report, "/notice"), json::flag(report, "/rehearsal") ? "rehearsal" : "notice",
                  detail.empty() ? "" : " (" + detail + ")");
  if (event == "resuming") return ":arrows_counterclockwise: *resuming* after a " + notice;
  const auto outcome = from_name<core::Outcome>(json::text(report, "/outcome"));
  if (event == "notice" || !outcome)
    return fmt::format(":warning: *{}*{}", notice, field_after(", deadline ", report, "/deadline"));

  static constexpr std::array icons{":white_check_mark:", ":large_orange_diamond:", ":x:"};
  std::string text =
      fmt::format("{} *drained: {}* after a {}", icons.at(static_cast<std::size_t>(*outcome)), *outcome, notice);
  const auto began = io::parse_iso_time(json::text(report, "/drain_began"));
  const auto ended = io::parse_iso_time(json::text(report, "/drain_ended"));
  if (began && ended) text += ", in " + roughly(*ended - *began);
  if (const auto left = json::integer(report, "/seconds_left"))
    text += fmt::format(", with {} left", roughly(std::chrono::seconds{*left}));
  return text;
}

std::string slack_text(const json::Value& report) {
  if (json::text(report, "/event") == "test") return json::text(report, "/summary");
  const std::string id = json::text(report, "/instance/id");
  const std::vector<std::string> details{id.empty() ? "unknown instance" : id,
                                         json::text(report, "/instance/type"),
                                         json::text(report, "/instance/zone"),
                                         field_after("group ", report, "/instance/group"),
                                         field_after("node ", report, "/node"),
                                         field_after("episode ", report, "/episode"),
                                         json::flag(report, "/observe_only") ? "observe only" : "",
                                         field_after("by ", report, "/user")};
  std::vector<std::string> lines{slack_headline(report), io::printable(io::join_nonempty(details)),
                                 io::printable(field_after("reason: ", report, "/reason"))};
  if (json::text(report, "/event") == "outcome") {
    const json::array& problems = json::list(report, "/problems");
    for (std::size_t index = 0; index < std::min(problems.size(), max_slack_problems); ++index) {
      const json::Value& problem = problems[index];
      lines.push_back(io::printable(fmt::format("• {} ({}): {}", json::text(problem, "/name"),
                                                json::text(problem, "/effect"), json::text(problem, "/cause")),
                                    300));
    }
    if (problems.size() > max_slack_problems)
      lines.push_back(fmt::format("and {} more", problems.size() - max_slack_problems));
  }
  if (json::flag(report, "/truncated")) lines.emplace_back("This report was cut to fit.");
  return io::join_nonempty(lines, "\n");
}

}  // namespace

std::string slack_escape(std::string text) {
  boost::algorithm::replace_all(text, "&", "&amp;");
  boost::algorithm::replace_all(text, "<", "&lt;");
  boost::algorithm::replace_all(text, ">", "&gt;");
  return text;
}

json::Value slack_message(const json::Value& report) {
  return json::object{{"text", slack_escape(slack_text(report))}};
}

}  // namespace lastcall::report
