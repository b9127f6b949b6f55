#include "lastcall/config/report_template.hpp"

#include "lastcall/config/spelling.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::config {
namespace {

Result<> check_field(std::string_view field) {
  constexpr std::size_t max_length = 80;
  const Result<> not_a_field =
      fail(Cause::invalid, "a {{ must begin a field, such as {{summary}}; write {{{{ for the brace itself");
  if (!io::made_of(field, "._-", max_length)) return not_a_field;
  if (field.starts_with("labels.") || std::ranges::count(report_fields(), field) > 0) return success;
  const auto near = nearest(field, report_fields());
  // It may be part of a secret that happens to have braces.
  if (!near && field.find_first_not_of("abcdefghijklmnopqrstuvwxyz._") != std::string_view::npos) return not_a_field;
  return fail(Cause::invalid, "a report has no field {{{}}}; {}", field,
              near ? fmt::format("did you mean {{{}}}?", *near) : "`man lastcall` lists the fields");
}

}  // namespace

const std::vector<std::string_view>& report_fields() {
  // clang-format off
  static const std::vector<std::string_view> fields{
      "event", "summary", "truncated", "node", "cluster", "labels", "version", "time", "agent_version", "phase",
      "observe_only", "notice", "detail", "rehearsal", "reason", "user", "deadline", "seconds_left", "accepting_work",
      "stop_by", "outcome", "episode", "began", "drain_began", "drain_ended", "instance", "instance.id", "instance.type",
      "instance.zone", "instance.region", "instance.group", "instance.account", "instance.zone_id",
      "instance.life_cycle", "instance.launched", "notices", "waiting", "running_hooks", "pending_calls",
      "problems", "sources",
      "protection", "config_stale", "needs_restart", "config_invalid", "config_errors", "warnings", "last_episode"};
  // clang-format on
  return fields;
}

Result<std::string> fill_template(std::string_view text, const std::function<std::string(std::string_view)>& value_of) {
  std::string filled;
  for (std::size_t brace = 0; (brace = text.find_first_of("{}")) != std::string_view::npos;) {
    filled += text.substr(0, brace);
    text.remove_prefix(brace);
    if (text.starts_with("{{") && io::trim(text.substr(2)).starts_with('.'))
      return fail(Cause::invalid, "this is not a Go template; write a field as in {{instance.id}}");
    const bool doubled = text.starts_with("{{") || text.starts_with("}}");
    if (doubled || text.starts_with('}')) {
      filled += text.front();
      text.remove_prefix(doubled ? 2 : 1);
      continue;
    }
    const std::size_t end = text.find('}');
    const std::string_view field = end == std::string_view::npos ? "" : text.substr(1, end - 1);
    if (const auto checked = check_field(field); !checked) return checked.error();
    filled += value_of(field);
    text.remove_prefix(end + 1);
  }
  return filled.append(text);
}

}  // namespace lastcall::config
