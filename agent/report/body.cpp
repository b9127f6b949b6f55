#include "lastcall/report/body.hpp"

#include "lastcall/io/text.hpp"

namespace lastcall::report {
namespace {

/// With these limits a summary is within PagerDuty's 1,024 characters.
constexpr std::size_t max_summary_part = 300;

/// Of each text in a report that is being cut.
constexpr std::size_t max_cut_text = 300;

std::string host_phrase(const Snapshot& snapshot) {
  const aws::Identity self = snapshot.identity.value_or(aws::Identity{.instance_id = "An unknown instance"});
  const std::string details =
      io::join_nonempty({self.type, self.zone, snapshot.view.group ? "group " + *snapshot.view.group : ""});
  if (details.empty()) return self.instance_id;
  return io::printable(fmt::format("{} ({})", self.instance_id, details), max_summary_part);
}

/// The first of those that had the worst effect.
std::string problem_phrase(const std::vector<core::Problem>& problems) {
  const auto worst = std::ranges::max_element(problems, {}, &core::Problem::effect);
  if (worst == problems.end() || worst->effect == core::Effect::noted) return {};
  const auto others =
      std::ssize(problems) - std::ranges::count(problems, core::Effect::noted, &core::Problem::effect) - 1;
  return fmt::format("; {}{}", io::printable(fmt::format("{}: {}", worst->name, worst->cause), max_summary_part),
                     others > 0 ? fmt::format(" (and {} more)", others) : "");
}

std::string summary_of(core::ReportType type, const Snapshot& snapshot) {
  const core::View& view = snapshot.view;
  const core::DrainContext& context = view.context;
  const std::string notice = fmt::format("a {} {}{}", context.kind.value_or(core::NoticeKind::manual),
                                         context.rehearsal ? "rehearsal" : "notice",
                                         context.detail.empty() ? "" : " (" + context.detail + ")");
  const std::string host = host_phrase(snapshot);
  if (type == core::ReportType::resuming) return fmt::format("{} is resuming after {}.", host, notice);
  if (type == core::ReportType::notice || !view.episode || !view.episode->outcome) {
    return fmt::format("{} got {}{}{}.", host, notice,
                       context.deadline ? ", with the deadline " + to_text(*context.deadline) : "",
                       view.observe_only ? ", and only observes" : "");
  }
  const bool timed = view.drain_began && view.drain_ended;
  return fmt::format("{} drained{} after {}, and the outcome is {}{}.", host,
                     timed ? " in " + roughly(*view.drain_ended - *view.drain_began) : "", notice,
                     *view.episode->outcome, problem_phrase(view.episode->problems));
}

json::Value assemble(std::string_view event, std::string_view summary, const Snapshot& snapshot, const Sender& sender) {
  json::object labels;
  for (const auto& [label, value] : sender.labels) labels[label] = value;
  json::object body{{"event", event},
                    {"summary", summary},
                    {"truncated", false},
                    {"node", json::from(sender.names.node)},
                    {"cluster", json::from(sender.names.cluster)},
                    {"labels", std::move(labels)}};
  const json::Value status = to_json(snapshot);
  body.insert(status.get_object().begin(), status.get_object().end());

  const aws::Identity self = snapshot.identity.value_or(aws::Identity{});
  json::object& instance = body["instance"].as_object();
  instance["account"] = json::from(self.account);
  instance["zone_id"] = json::from(sender.zone_id);
  instance["life_cycle"] = json::from(sender.life_cycle);
  instance["launched"] = json::from(self.pending_time);
  return body;
}

/// `read` is not started if the value is known.
Task<> read_once(Task<Result<std::string>> read, std::string& value) {
  if (!value.empty()) co_return;
  const auto text = co_await std::move(read);
  if (text && io::made_of(*text, "-", 64)) value = *text;
}

/// Keeps `max_entries` of each list, and the start of each text.
void shorten(json::Value& value, std::size_t max_entries) {
  if (value.is_string() && value.get_string().size() > max_cut_text)
    value = io::printable(json::text(value), max_cut_text);
  if (json::array* list = value.if_array()) {
    if (list->size() > max_entries) list->resize(max_entries);
    for (json::Value& entry : *list) shorten(entry, max_entries);
  }
  if (json::object* members = value.if_object()) {
    for (auto& member : *members) shorten(member.value(), max_entries);
  }
}

/// Moves to the front what should be the last to be cut.
void put_first(json::Value& list, const std::function<bool(const json::Value&)>& matters) {
  if (json::array* entries = list.if_array()) std::ranges::stable_partition(*entries, matters);
}

}  // namespace

Task<> read_metadata(aws::Instance& instance, Sender& sender) {
  return io::all(io::ignore_result(instance.identity()),
                 read_once(instance.imds().text("meta-data/placement/availability-zone-id"), sender.zone_id),
                 read_once(instance.life_cycle(), sender.life_cycle));
}

json::Value make_report(const core::Report& report, Snapshot snapshot, const Sender& sender) {
  // A report describes its own notice, episode and outcome, even if the host has moved on by the time that it is sent.
  core::View& view = snapshot.view;
  if (view.last_episode && view.last_episode->id == report.context.episode) view.episode = view.last_episode;
  if (view.context.deadline != report.context.deadline) {
    view.time_left.reset();
    if (report.context.deadline) view.time_left = std::max(Duration{}, *report.context.deadline - snapshot.time);
  }
  view.context = report.context;
  if (report.result && view.episode) {
    view.episode->outcome = report.result->outcome;
    view.drain_began = report.result->began;
    view.drain_ended = report.result->ended;
  }
  return assemble(name(report.type), summary_of(report.type, snapshot), snapshot, sender);
}

json::Value make_test_report(const Snapshot& snapshot, const Sender& sender) {
  return assemble("test", host_phrase(snapshot) + " sent this test report. Nothing is being drained.", snapshot,
                  sender);
}

std::string write_to_fit(const json::Value& report, std::size_t max_size,
                         const std::function<json::Value(const json::Value&)>& shape) {
  std::string text = json::write(shape(report));
  if (text.size() <= max_size) return text;

  json::Value cut = report;
  json::object& fields = cut.as_object();
  put_first(fields["problems"], [](const json::Value& each) { return json::text(each, "/effect") != "noted"; });
  put_first(fields["notices"], [](const json::Value& each) { return json::text(each, "/kind") != "maintenance"; });
  fields["truncated"] = true;
  // No entry is smaller than this, so there is no use in trying with more.
  constexpr std::size_t min_entry_size = 32;
  for (std::size_t max_entries = max_size / min_entry_size;; max_entries = max_entries * 3 / 4) {
    shorten(cut, max_entries);
    const std::size_t all = json::list(report, "/problems").size();
    const std::size_t kept = json::list(cut, "/problems").size();
    fields["summary"] = fmt::format("{} This report was cut to fit{}.", json::text(report, "/summary"),
                                    kept < all ? fmt::format(", and lists {} of {} problems", kept, all) : "");
    text = json::write(shape(cut));
    if (text.size() <= max_size || max_entries == 0) return text;
  }
}

}  // namespace lastcall::report
