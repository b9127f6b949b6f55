#include "lastcall/core/step.hpp"

#include "lastcall/core/applications.hpp"
#include "lastcall/core/drain.hpp"
#include "lastcall/core/gate.hpp"
#include "lastcall/core/group.hpp"
#include "lastcall/core/items.hpp"
#include "lastcall/core/lifecycle.hpp"
#include "lastcall/core/notices.hpp"
#include "lastcall/core/reload.hpp"
#include "lastcall/core/reports.hpp"
#include "lastcall/core/resume.hpp"
#include "lastcall/core/scripts.hpp"
#include "lastcall/core/state_file.hpp"
#include "lastcall/core/workloads.hpp"

namespace lastcall::core {
namespace {

void on(StepContext& /*ctx*/, event::Tick /*tick*/) {}

void record(StepContext& ctx, const Event& event) {
  std::visit([&](const auto& happened) { on(ctx, happened); }, event);
}

}  // namespace

State start(Settings settings, const std::vector<Traits>& workloads, std::string boot_id, std::uint32_t seed,
            Timestamp now) {
  State state{.settings = std::move(settings),
              .persistent = {.boot_id = std::move(boot_id), .first_start = now},
              .random = std::minstd_rand{seed},
              .started = now.mono,
              .state_file = {.since = now.mono}};
  for (const Traits& traits : workloads) {
    const auto id = static_cast<WorkloadId>(state.workloads.size());
    state.workloads.push_back({.id = id, .traits = traits, .cleanup_pending = traits.undoes_without_record});
  }
  return state;
}

Decision step(State& state, const Event& event, Timestamp now) {
  StepContext ctx{state, now};
  if (!defer_poll(ctx, event)) record(ctx, event);
  for (const Event& poll : advance_state_file(ctx)) record(ctx, poll);

  // An event only updates the state. Each part then does what the state requires, and later parts build on earlier
  // ones.
  advance_notices(ctx);
  report_lifecycle_refusal(ctx);
  advance_drain(ctx);
  advance_applications(ctx);
  advance_resume(ctx);
  advance_gate(ctx);
  advance_lifecycle(ctx);
  advance_group(ctx);
  advance_reports(ctx);
  stop_unwanted_scripts(ctx);
  return std::move(ctx.decision);
}

}  // namespace lastcall::core
