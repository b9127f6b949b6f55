#include "lastcall/core/standing.hpp"

#include "lastcall/core/episode.hpp"
#include "lastcall/core/reports.hpp"
#include "lastcall/core/scripts.hpp"

namespace lastcall::core {
namespace {

/// More than the metadata service's reply has room to list.
constexpr std::size_t most_ended = 1024;

/// Maintenance events can come by the hundred. Their hook scripts take turns, so that a Spot notice's find a free host.
constexpr int most_maintenance_runs = 4;

/// Whether the source could serve this notice again.
bool recurs(Kind kind) { return kind == Kind::spot || kind == Kind::rebalance || kind == Kind::maintenance; }

std::string headline(const Notice& notice) {
  switch (notice.kind) {
    case Kind::spot:
      return fmt::format("Spot interruption: EC2 will {} this instance", notice.detail);
    case Kind::scale_in:
      return fmt::format("scale-in: Auto Scaling is moving this instance to {}", notice.detail);
    case Kind::rebalance:
      return "rebalance recommendation: this Spot instance is at raised risk of interruption";
    case Kind::maintenance:
      return fmt::format("maintenance: {} is scheduled", notice.detail);
    case Kind::shutdown:
      return fmt::format("shutdown ({}): the system is going down", notice.detail);
    case Kind::manual:
      break;
  }
  return "manual: a drain was asked for";
}

Occasion occasion_of(const Turn& turn, const Notice& notice) {
  Occasion occasion{turn.facts.episode->id, notice.kind, notice.detail, std::nullopt};
  if (notice.deadline) occasion.deadline = notice.deadline->at.wall;
  return occasion;
}

void open_episode(Turn& turn) {
  std::string stamp = to_text(turn.now.wall);
  std::erase_if(stamp, [](char c) { return c == '-' || c == ':'; });
  turn.facts.episode = {.id = fmt::format("{}-{:06x}", stamp, turn.state.random() % 0x1000000), .began = turn.now};
}

}  // namespace

void admit(Turn& turn, Notice notice) {
  if (has_ended(turn.facts, notice.id)) return;
  if (notice.expires && notice.expires->mono <= turn.now.mono) return;
  notice.boot_id = turn.facts.boot_id;
  notice.seen = turn.now;
  notice.hooks = turn.new_run();
  if (!turn.facts.episode) open_episode(turn);

  std::string text = headline(notice);
  if (const auto& deadline = notice.deadline) {
    text += fmt::format("; deadline {}, in {}", to_text(deadline->at.wall), roughly(deadline->at.mono - turn.now.mono));
  }
  turn.warn("{}", text);
  turn.act(action::Count{notice.kind});
  const Occasion occasion = occasion_of(turn, notice);
  turn.facts.notices.push_back(std::move(notice));
  queue_reports(turn, Topic::notice, occasion);
}

void end_notices(Turn& turn, std::string_view why, Ending ending, const std::function<bool(const Notice&)>& which) {
  auto& ended = turn.facts.ended;
  std::erase_if(turn.facts.notices, [&](const Notice& notice) {
    if (!which(notice)) return false;
    turn.info("the {} notice has ended: {}", notice.kind, why);
    if (ending == Ending::final && recurs(notice.kind)) ended.push_back(notice.id);
    turn.facts.rebalance_ended |= notice.kind == Kind::rebalance;
    return true;
  });
  if (ended.size() > most_ended) ended.erase(ended.begin(), ended.end() - most_ended);
}

void end_kind(Turn& turn, Kind kind, std::string_view why) {
  end_notices(turn, why, Ending::may_return, [&](const Notice& notice) { return notice.kind == kind; });
}

bool has_ended(const Facts& facts, const std::string& id) { return std::ranges::count(facts.ended, id) > 0; }

bool seen_in_earlier_boot(const Turn& turn, const Notice& notice) { return notice.boot_id != turn.facts.boot_id; }

std::string new_notice_id(Turn& turn, Kind kind) {
  return fmt::format("{}/{}", kind, static_cast<std::uint64_t>(turn.next_serial()));
}

void run_notice_hooks(Turn& turn) {
  const std::optional<Window> pace = outlook(turn.state, turn.now.mono).pace;
  int maintenance_runs = 0;
  for (Notice& notice : turn.facts.notices) {
    if (notice.hooks.finished) continue;
    if (notice.kind == Kind::maintenance) {
      if (maintenance_runs == most_maintenance_runs) continue;
      if (!turn.state.runners.contains(notice.hooks.serial)) notice.hooks.began = turn.now;
    }
    const Instant end = closing_stage_end(turn.settings, pace, notice.hooks.began.mono);
    // Nothing waits for these hooks, so their faults cannot decide the outcome.
    const StagePlan plan{Stage::notice, end, occasion_of(turn, notice), Effect::noted};
    const bool finished = run_stage(turn, notice.hooks, plan, turn.facts.episode->problems);
    if (!finished && notice.kind == Kind::maintenance) ++maintenance_runs;
  }
}

void close_episode(Turn& turn) {
  if (!turn.facts.episode || !turn.facts.notices.empty()) return;
  turn.facts.episode->ended = turn.now;
  turn.facts.last_episode = std::exchange(turn.facts.episode, std::nullopt);
}

}  // namespace lastcall::core
