#include "lastcall/core/step.hpp"

#include "lastcall/core/drain.hpp"
#include "lastcall/core/gate.hpp"
#include "lastcall/core/items.hpp"
#include "lastcall/core/lifecycle.hpp"
#include "lastcall/core/notices.hpp"
#include "lastcall/core/reports.hpp"
#include "lastcall/core/resume.hpp"
#include "lastcall/core/scripts.hpp"
#include "lastcall/core/workloads.hpp"

namespace lastcall::core {
namespace {

void on(Turn& /*turn*/, event::Tick /*tick*/) {}

void on(Turn& turn, event::ClockRead read) {
  const WallTime host = turn.now.wall - turn.state.skew;
  const Duration skew = skew_by(read.time, host);
  if (std::chrono::abs(skew - turn.state.skew) <= 1s) return;
  if (skew != Duration{}) {
    turn.warn("this host's clock is {} {} the metadata service's, which is used instead; check time synchronisation",
              roughly(std::chrono::abs(skew)), skew > Duration{} ? "behind" : "ahead of");
  }
  turn.state.skew = skew;
  turn.now.wall = host + skew;
}

}  // namespace

State start(Settings settings, const std::vector<Traits>& workloads, Facts facts, std::uint32_t seed, Instant now) {
  State state{
      .settings = std::move(settings), .facts = std::move(facts), .random = std::minstd_rand{seed}, .started = now};
  for (const Traits& traits : workloads) {
    const auto id = static_cast<WorkloadId>(state.workloads.size());
    state.workloads.push_back({.id = id, .traits = traits, .sweep_owed = traits.signed_marks});
  }
  std::erase_if(state.facts.reports,
                [&](const Report& report) { return report.sending || report.webhook >= state.settings.webhooks; });
  return state;
}

Decision step(State& state, const Event& event, Moment now) {
  Turn turn{state, {now.mono, now.wall + state.skew}};
  std::visit([&](const auto& happened) { on(turn, happened); }, event);

  // An event only records; each machine then does what the state calls for. Later ones build on earlier ones.
  advance_notices(turn);
  advance_drain(turn);
  advance_resume(turn);
  advance_gate(turn);
  advance_lifecycle(turn);
  advance_reports(turn);
  stop_untended_scripts(turn);
  return std::move(turn.decision);
}

}  // namespace lastcall::core
