#include "lastcall/history/episodes.hpp"

#include <algorithm>

#include "lastcall/io/dates.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::history {
namespace {

using core::NoticeKind;

constexpr std::size_t max_name = 100;
constexpr std::size_t max_cause = 200;

Second second_of(const std::string& text) {
  const auto time = text.empty() ? std::nullopt : io::parse_iso_time(text);
  if (!time || *time < WallTime{never} || *time > WallTime{Second::max()}) return never;
  return std::chrono::floor<Second::duration>(*time);
}

void keep_earliest(Second& kept, Second time) {
  if (time != never && (kept == never || time < kept)) kept = time;
}

bool always_drains(NoticeKind kind) {
  return kind == NoticeKind::spot || kind == NoticeKind::scale_in || kind == NoticeKind::manual;
}

bool acts(std::string_view action) { return action == "drain" || action == "cordon"; }

void add_notice(Episode& episode, NoticeKind kind, std::string_view action, Second seen) {
  if (always_drains(kind) || action == "drain" || action == "hooks")
    episode.drain_notice = std::max(episode.drain_notice, seen);
  if (kind == NoticeKind::spot) keep_earliest(episode.spot, seen);
  if (kind == NoticeKind::scale_in) keep_earliest(episode.scale_in, seen);
  if (kind != NoticeKind::rebalance) return;
  keep_earliest(episode.rebalance, seen);
  episode.rebalance_acted |= acts(action);
}

void mark_ended(Episode& episode, NoticeKind kind) {
  episode.spot_ended |= kind == NoticeKind::spot;
  episode.scale_in_ended |= kind == NoticeKind::scale_in;
}

/// Within one second, a later outcome is for a more urgent notice, or is worse.
auto order_of(const Episode::Ending& ending) {
  return std::tuple{ending.at, -static_cast<int>(ending.notice), ending.outcome, ending.began};
}

}  // namespace

bool Episode::is_unknown() const {
  // These two get an outcome of their own even on a host that is drained already.
  const auto is_open = [this](Second seen, bool ended) {
    return seen != never && !ended && ending.at <= seen && resumed < seen;
  };
  // Any other does if the host was in service: it had not been drained, or had been resumed since.
  const bool was_in_service = resumed >= ending.at;
  return is_open(spot, spot_ended) || is_open(scale_in, scale_in_ended) ||
         (was_in_service && drain_notice > std::max(ending.at, resumed));
}

void Episodes::add_ending(Episode& episode, const Record& record, Episode::Ending ending) {
  // A drain that an earlier notice began is timed from this one.
  Second began = second_of(record.drain_began);
  const bool timed = began != never && !record.drain_ended.empty();
  mark_ended(episode, ending.notice);
  for (const Record::Notice& notice : record.notices) {
    const auto kind = from_name<NoticeKind>(notice.kind);
    const Second seen = second_of(notice.seen);
    if (!kind || notice.rehearsal || seen > ending.at) continue;
    mark_ended(episode, *kind);
    if (kind == ending.notice) began = std::max(began, seen);
  }
  if (timed && began <= ending.at) ending.began = began;

  // A superseded report also gives examples, so that the order of reports makes no difference.
  std::vector<std::uint32_t> numbers;
  for (const Record::Problem& problem : record.problems) {
    if (problem.effect == "noted" || problem.name.empty()) continue;
    std::string& example = causes[numbers.emplace_back(problem_keys.intern(key_of_problem(problem)))];
    if (example.empty() || problem.cause < example) example = problem.cause.substr(0, max_cause);
  }
  if (order_of(ending) < order_of(episode.ending)) return;

  // The same report can come whole from one receiver, and cut from another.
  if (order_of(ending) != order_of(episode.ending)) episode.problem_keys.clear();
  episode.ending = ending;
  for (const std::uint32_t number : numbers) {
    if (std::ranges::count(episode.problem_keys, number) == 0) episode.problem_keys.push_back(number);
  }
}

bool Episodes::add(const Record& record) {
  if (record.event == "test") return true;
  const auto event = from_name<core::ReportType>(record.event);
  const auto kind = from_name<NoticeKind>(record.notice);
  const Second time = second_of(record.time);
  if (!event || !kind || time == never || record.episode.empty()) return false;

  const std::hash<std::string> hash;
  Episode& episode = all[{hash(record.episode), record.instance.empty() ? 0 : hash(record.instance)}];
  episode.last = std::max(episode.last, time);
  if (record.rehearsal || record.observe_only) return true;
  episode.is_real = true;
  Second began = time;
  keep_earliest(began, second_of(record.began));
  keep_earliest(episode.first, began);
  if (episode.pool == 0)
    episode.pool = pools.intern({record.type.substr(0, max_name), record.zone.substr(0, max_name)});
  if (episode.group == 0) episode.group = groups.intern(record.group.substr(0, 3 * max_name));

  // A young instance only notifies, whatever is configured.
  episode.rebalance_acted |= acts(record.rebalance_action);
  bool own_is_listed = false;
  for (const Record::Notice& notice : record.notices) {
    const auto listed = from_name<NoticeKind>(notice.kind);
    const Second seen = second_of(notice.seen);
    if (!listed || notice.rehearsal) continue;
    own_is_listed |= listed == kind;
    add_notice(episode, *listed, notice.action, seen == never ? time : seen);
  }
  // A notice that has ended since is not listed, so its time is a guess.
  if (!own_is_listed) add_notice(episode, *kind, "", event == core::ReportType::notice ? time : began);
  if (event == core::ReportType::resuming) episode.resumed = std::max(episode.resumed, time);
  // An older agent's report has no outcome if the drain was reopened before it could be sent.
  if (const auto outcome = from_name<core::Outcome>(record.outcome); outcome && event == core::ReportType::outcome) {
    const Second ended = second_of(record.drain_ended);
    add_ending(episode, record, {.at = ended == never ? time : ended, .outcome = *outcome, .notice = *kind});
  }
  return true;
}

}  // namespace lastcall::history
