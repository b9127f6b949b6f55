#include "lastcall/history/summary.hpp"

#include <algorithm>
#include <set>

namespace lastcall::history {
namespace {

Percentiles spread_of(std::vector<Second::duration> values) {
  if (values.empty()) return {};
  std::ranges::sort(values);
  const auto percentile = [&](std::size_t percent) { return values[(values.size() * percent + 99) / 100 - 1]; };
  return {values.size(), percentile(50), percentile(90), values.back()};
}

/// Counts the episodes in which each name was seen.
class Ranking {
 public:
  void add(const std::string& name, const std::string& cause, const Episode& episode) {
    Entry& entry = entries_[name];
    if (entry.cause.empty() || cause < entry.cause) entry.cause = cause;
    if (std::exchange(entry.last_seen_in, &episode) == &episode) return;
    ++entry.episodes;
    entry.groups.insert(episode.group);
  }

  [[nodiscard]] std::vector<RankedProblem> ranked(const std::map<std::uint32_t, std::size_t>& drains_by_group) const {
    std::vector<RankedProblem> all;
    for (const auto& [name, entry] : entries_) {
      RankedProblem& frequent = all.emplace_back(RankedProblem{name, entry.episodes, 0, entry.cause});
      for (const std::uint32_t group : entry.groups) frequent.of_drains += drains_by_group.at(group);
    }
    std::ranges::stable_sort(all, std::greater{}, &RankedProblem::episodes);
    return all;
  }

 private:
  struct Entry {
    std::size_t episodes = 0;
    std::set<std::uint32_t> groups;
    std::string cause;
    const Episode* last_seen_in = nullptr;
  };
  std::map<std::string, Entry> entries_;
};

/// Matches recommendations to interruptions by instance, because a recommendation's episode can end before the
/// interruption's begins.
class RebalanceMatcher {
 public:
  void add_recommendation(std::size_t instance, const Episode& episode) {
    if (episode.rebalance != never && instance != 0)
      recommendations_.push_back({instance, episode.rebalance, episode.rebalance_acted});
  }

  void sort() { std::ranges::sort(recommendations_, {}, key_of); }

  /// For an episode with a Spot notice or a scale-in.
  void add_termination(std::size_t instance, const Episode& episode, bool short_of_time) {
    const Second latest = std::max({episode.spot, episode.scale_in, episode.rebalance});
    const auto after = std::ranges::upper_bound(recommendations_, std::pair{instance, latest}, {}, key_of);
    if (after == recommendations_.begin()) return;
    const auto found = std::prev(after);
    if (found->instance != instance) return;
    const bool is_first = !std::exchange(found->followed, true);
    if (is_first && episode.spot == never) ++result_.scaled_in;
    if (found->seen >= episode.spot) return;
    const Duration lead = leads_.emplace_back(episode.spot - found->seen);
    if (found->acted || lead < Rebalance::min_useful_lead || lead > Rebalance::max_useful_lead) return;
    ++result_.unused;
    if (short_of_time) ++result_.unused_short_of_time;
  }

  Rebalance finish(WallTime since) {
    result_.lead = spread_of(std::move(leads_));
    for (const Recommendation& each : recommendations_) {
      if (!each.followed && WallTime{each.seen} >= since) ++result_.not_followed;
    }
    return result_;
  }

 private:
  struct Recommendation {
    std::size_t instance = 0;
    Second seen;
    bool acted = false;
    bool followed = false;
  };
  static constexpr auto key_of = [](const Recommendation& each) { return std::pair{each.instance, each.seen}; };
  std::vector<Recommendation> recommendations_;
  std::vector<Second::duration> leads_;
  Rebalance result_;
};

class Summariser {
 public:
  Summariser(const Episodes& episodes, WallTime since) : episodes_(episodes), since_(since) {}

  Summary run() {
    std::set<std::size_t> without_instance;
    for (const auto& [key, episode] : episodes_.all) {
      if (key.instance == 0) without_instance.insert(key.episode);
      rebalance_.add_recommendation(key.instance, episode);
    }
    rebalance_.sort();
    // The first report of an agent that has just started may lack the instance. Its later ones stand for it.
    for (const auto& [key, episode] : episodes_.all) {
      if (key.instance == 0) continue;
      without_instance.erase(key.episode);
      add(key.instance, episode);
    }
    for (const std::size_t id : without_instance) add(0, episodes_.all.at({id, 0}));
    return finish();
  }

 private:
  void add(std::size_t instance, const Episode& episode) {
    if (WallTime{episode.last} < since_) return;
    if (!episode.is_real) {
      ++summary_.left_out;
      return;
    }
    summary_.from = std::min<WallTime>(summary_.from.value_or(WallTime::max()), episode.first);
    summary_.to = std::max<WallTime>(summary_.to.value_or(WallTime::min()), episode.last);
    const bool spot = episode.spot != never;
    const WallTime hour = std::chrono::floor<std::chrono::hours>(WallTime{main_time(episode)});
    for (Count* count : {&summary_.total, &pools_[episode.pool], &summary_.hours[hour]}) {
      ++count->episodes;
      if (spot) ++count->spot;
    }
    if (spot || episode.scale_in != never) rebalance_.add_termination(instance, episode, was_short_of_time(episode));

    if (episode.is_unknown()) {
      ++summary_.unknown;
      ++summary_.unknown_by_group[episodes_.groups[episode.group]];
    } else if (episode.ending.at != never) {
      add_drain(episode);
    } else {
      ++(episode.drain_notice != never ? summary_.cancelled : summary_.not_drained);
    }
  }

  /// More time would not have helped a hook that simply failed.
  [[nodiscard]] bool was_short_of_time(const Episode& episode) const {
    const auto was_late = [this](std::uint32_t number) {
      return episodes_.problem_keys[number].kind != ProblemKey::Kind::other;
    };
    return episode.is_unknown() || episode.ending.outcome == core::Outcome::forced ||
           std::ranges::any_of(episode.problem_keys, was_late);
  }

  /// Maintenance is announced days before its drain.
  static Second main_time(const Episode& episode) {
    for (const Second time : {episode.spot, episode.scale_in, episode.ending.at}) {
      if (time != never) return time;
    }
    return episode.first;
  }

  void add_drain(const Episode& episode) {
    const Episode::Ending& ending = episode.ending;
    ++summary_.outcomes[ending.outcome];
    ++drains_by_group_[episode.group];
    if (ending.began != never) drain_times_[ending.notice].push_back(ending.at - ending.began);
    for (const std::uint32_t number : episode.problem_keys) {
      const ProblemKey& key = episodes_.problem_keys[number];
      const std::string& cause = episodes_.causes.at(number);
      problems_.add(number == 0 ? "others" : key.name, cause, episode);
      if (key.kind == ProblemKey::Kind::budget) budgets_.add(key.budget, cause, episode);
      if (key.kind == ProblemKey::Kind::late_hook) late_hooks_.add(key.name, cause, episode);
    }
  }

  Summary finish() {
    for (const auto& [number, count] : pools_) summary_.pools.emplace_back(episodes_.pools[number], count);
    std::ranges::sort(summary_.pools, [](const auto& one, const auto& other) {
      return std::tie(other.second.spot, other.second.episodes, one.first) <
             std::tie(one.second.spot, one.second.episodes, other.first);
    });
    for (auto& [notice, times] : drain_times_) summary_.drain_times[notice] = spread_of(std::move(times));
    summary_.rebalance = rebalance_.finish(since_);
    summary_.problems = problems_.ranked(drains_by_group_);
    summary_.budgets = budgets_.ranked(drains_by_group_);
    summary_.late_hooks = late_hooks_.ranked(drains_by_group_);
    return std::move(summary_);
  }

  const Episodes& episodes_;
  WallTime since_;
  Summary summary_;
  RebalanceMatcher rebalance_;
  std::map<std::uint32_t, Count> pools_;
  std::map<std::uint32_t, std::size_t> drains_by_group_;
  std::map<core::NoticeKind, std::vector<Second::duration>> drain_times_;
  Ranking problems_, budgets_, late_hooks_;
};

}  // namespace

Summary summarise(const Episodes& episodes, Skipped skipped, WallTime since) {
  Summary summary = Summariser{episodes, since}.run();
  summary.skipped = std::move(skipped);
  return summary;
}

}  // namespace lastcall::history
