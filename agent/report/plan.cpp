#include "lastcall/report/plan.hpp"

#include "lastcall/core/scripts.hpp"

namespace lastcall::report {
namespace {

json::Value seconds(std::optional<Duration> duration) {
  return duration ? json::Value(std::chrono::round<std::chrono::seconds>(*duration).count()) : nullptr;
}

json::Value earliest(const std::optional<core::TimeRange>& range) { return range ? seconds(range->earliest) : nullptr; }
json::Value latest(const std::optional<core::TimeRange>& range) { return range ? seconds(range->latest) : nullptr; }

std::string time_at(const json::Value& entry, std::string_view pointer) {
  return to_text(std::chrono::seconds{json::integer(entry, pointer).value_or(0)});
}

/// "at once", "at 1m", "between 0s and 30s"
std::string when(const json::Value& entry, std::string_view from, std::string_view until) {
  const auto first = json::integer(entry, from);
  const auto last = json::integer(entry, until);
  if (first == last) return first == 0 ? "at once" : "at " + time_at(entry, from);
  if (!last) return time_at(entry, from) + " in, or later";
  return fmt::format("between {} and {}", time_at(entry, from), time_at(entry, until));
}

std::string describe_script(const json::Value& script) {
  if (!json::integer(script, "/start_at")) {
    std::vector<std::string> notices;
    for (const json::Value& kind : json::list(script, "/notices")) notices.push_back(json::text(kind));
    return notices.empty() ? "not run"
                           : fmt::format("not run: it runs once, and only for {}", fmt::join(notices, ", "));
  }
  const std::string user = json::text(script, "/user");
  return fmt::format("starts {}{}, with up to {} to run{}", when(script, "/start_at", "/start_by"),
                     user.empty() ? "" : " as " + user,
                     to_text(std::chrono::seconds{json::integer(script, "/stop_at").value_or(0) -
                                                  *json::integer(script, "/start_at")}),
                     json::flag(script, "/parallel") ? "; the next does not wait for it" : "");
}

std::string describe_item(const json::Value& item) {
  if (json::flag(item, "/leaving")) return "already stopping";
  const bool asked = json::integer(item, "/ask_at").has_value();
  const bool forced = json::integer(item, "/force_at").has_value();
  const bool blocked = !json::text(item, "/blocker").empty();
  std::string text = json::flag(item, "/let_finish") ? "left to finish" : "";
  if (asked) {
    text += fmt::format("{}asked to leave {}", text.empty() ? "" : ", then ", when(item, "/ask_at", "/ask_by"));
    if (!blocked && json::integer(item, "/ask_grace") > 0)
      text += fmt::format(", with {} of grace", time_at(item, "/ask_grace"));
    if (!blocked && json::integer(item, "/ask_grace") < json::integer(item, "/grace"))
      text += fmt::format(" in place of its {}", time_at(item, "/grace"));
  } else if (text.empty()) {
    text = blocked || forced ? "waited for" : fmt::format("waited for, which takes up to {}", time_at(item, "/grace"));
  }
  if (!forced) return text;
  if (asked && !blocked)
    return fmt::format("{}; forced at {} only if that is refused", text, time_at(item, "/force_at"));
  return fmt::format("{}; if still there at {}, forced with {} of grace", text, time_at(item, "/force_at"),
                     time_at(item, "/force_grace"));
}

}  // namespace

json::Value describe_plan(const core::Plan& plan, const std::vector<core::Problem>& errors) {
  json::array changes;
  for (const auto& [workload, change] : plan.changes) changes.push_back({{"name", workload}, {"change", change}});
  json::array scripts;
  for (const core::PlannedScript& planned : plan.scripts) {
    const core::Script& script = planned.script;
    json::array notices;
    for (const core::NoticeKind kind : script.options.notices) notices.push_back(json::from(kind));
    scripts.push_back({{"name", core::script_name(planned.stage, script.name)},
                       {"start_at", earliest(planned.starts)},
                       {"start_by", latest(planned.starts)},
                       {"stop_at", seconds(planned.stopped)},
                       {"user", json::from(script.options.user)},
                       {"notices", std::move(notices)},
                       {"parallel", script.options.parallel},
                       {"blocker", json::from(script.refusal ? script.refusal->text() : "")}});
  }
  json::array items;
  for (const core::PlannedItem& planned : plan.items) {
    const core::Item& item = planned.item;
    items.push_back({{"name", item.name},
                     {"wave", item.wave},
                     {"grace", seconds(item.grace)},
                     {"let_finish", planned.let_finish},
                     {"leaving", item.leaving},
                     {"ask_at", earliest(planned.asked)},
                     {"ask_by", latest(planned.asked)},
                     {"ask_grace", planned.asked ? seconds(planned.asked_grace) : nullptr},
                     {"force_at", seconds(planned.forced)},
                     {"force_grace", planned.forced ? seconds(planned.forced_grace) : nullptr},
                     {"blocker", json::from(item.blocker)}});
  }
  json::array failures;
  for (const core::Problem& error : errors) failures.push_back({{"name", error.name}, {"cause", error.cause}});
  return {{"version", 1},
          {"notice", json::from(plan.context.kind)},
          {"post_drain_at", seconds(plan.cutoff)},
          {"changes", std::move(changes)},
          {"hooks", std::move(scripts)},
          {"items", std::move(items)},
          {"warnings", json::from(plan.warnings)},
          {"errors", std::move(failures)}};
}

std::string plan_heading(const json::Value& plan) {
  return fmt::format("a {} notice, with times from now. {}", json::text(plan, "/notice"),
                     json::integer(plan, "/post_drain_at")
                         ? fmt::format("Waiting ends at {}.", time_at(plan, "/post_drain_at"))
                         : "It has no deadline, so nothing is forced.");
}

std::vector<PlanLine> plan_lines(const json::Value& plan) {
  std::vector<PlanLine> lines;
  for (const json::Value& change : json::list(plan, "/changes"))
    lines.push_back({json::text(change, "/name"), "at once: " + json::text(change, "/change"), ""});
  for (const json::Value& script : json::list(plan, "/hooks"))
    lines.push_back({json::text(script, "/name"), describe_script(script), json::text(script, "/blocker")});
  for (const json::Value& item : json::list(plan, "/items"))
    lines.push_back({json::text(item, "/name"), describe_item(item), json::text(item, "/blocker")});
  return lines;
}

}  // namespace lastcall::report
