#include "lastcall/core/standing.hpp"

#include "lastcall/core/episode.hpp"
#include "lastcall/core/reports.hpp"
#include "lastcall/core/scripts.hpp"

namespace lastcall::core {
namespace {

constexpr std::size_t most_ended = 256;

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
  if (std::ranges::count(turn.facts.ended, notice.id) > 0) return;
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

void end_notices(Turn& turn, std::string_view why, const std::function<bool(const Notice&)>& which) {
  auto& ended = turn.facts.ended;
  std::erase_if(turn.facts.notices, [&](const Notice& notice) {
    if (!which(notice)) return false;
    turn.info("the {} notice has ended: {}", notice.kind, why);
    if (recurs(notice.kind)) ended.push_back(notice.id);
    if (ended.size() > most_ended) ended.erase(ended.begin());
    return true;
  });
}

void run_notice_hooks(Turn& turn) {
  for (Notice& notice : turn.facts.notices) {
    if (notice.hooks.finished) continue;
    const Outlook ahead = outlook(turn.state, turn.now.mono);
    const Instant end = closing_stage_end(turn.settings, ahead.pace, notice.hooks.began.mono);
    // Nothing waits for these hooks, so their faults cannot decide the outcome.
    run_stage(turn, notice.hooks, {Stage::notice, end, occasion_of(turn, notice), Effect::noted},
              turn.facts.episode->problems);
  }
}

void close_episode(Turn& turn) {
  if (!turn.facts.episode || !turn.facts.notices.empty()) return;
  turn.facts.episode->ended = turn.now;
  turn.facts.last_episode = std::exchange(turn.facts.episode, std::nullopt);
}

}  // namespace lastcall::core
