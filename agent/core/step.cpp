#include "lastcall/core/step.hpp"

#include "lastcall/core/drain.hpp"
#include "lastcall/core/gate.hpp"
#include "lastcall/core/group.hpp"
#include "lastcall/core/items.hpp"
#include "lastcall/core/journal.hpp"
#include "lastcall/core/lifecycle.hpp"
#include "lastcall/core/notices.hpp"
#include "lastcall/core/reports.hpp"
#include "lastcall/core/resume.hpp"
#include "lastcall/core/scripts.hpp"
#include "lastcall/core/workloads.hpp"

namespace lastcall::core {
namespace {

void on(Turn& /*turn*/, event::Tick /*tick*/) {}

void record(Turn& turn, const Event& event) {
  std::visit([&](const auto& happened) { on(turn, happened); }, event);
}

}  // namespace

State start(Settings settings, const std::vector<Traits>& workloads, std::string boot_id, std::uint32_t seed,
            Moment now) {
  State state{.settings = std::move(settings),
              .facts = {.boot_id = std::move(boot_id), .first_start = now},
              .random = std::minstd_rand{seed},
              .started = now.mono,
              .journal = {.since = now.mono}};
  for (const Traits& traits : workloads) {
    const auto id = static_cast<WorkloadId>(state.workloads.size());
    state.workloads.push_back({.id = id, .traits = traits, .sweep_owed = traits.signed_marks});
  }
  return state;
}

Decision step(State& state, const Event& event, Moment now) {
  Turn turn{state, now};
  if (!waits_for_journal(turn, event)) record(turn, event);
  for (const Event& poll : advance_journal(turn)) record(turn, poll);

  // An event only records; each machine then does what the state calls for. Later ones build on earlier ones.
  advance_notices(turn);
  note_lifecycle_refusal(turn);
  advance_drain(turn);
  advance_resume(turn);
  advance_gate(turn);
  advance_lifecycle(turn);
  advance_group(turn);
  advance_reports(turn);
  stop_untended_scripts(turn);
  return std::move(turn.decision);
}

}  // namespace lastcall::core
