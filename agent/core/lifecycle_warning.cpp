#include "lastcall/core/group.hpp"
#include "lastcall/core/lifecycle.hpp"
#include "lastcall/core/problems.hpp"

// Tells the operator when our lifecycle hooks cannot be held or completed.
namespace lastcall::core {
namespace {

/// This many failed look-ups in a row raise a warning.
constexpr int lookup_failures_tolerated = 5;

constexpr std::string_view refusal_name = "lifecycle hooks";

}  // namespace

std::optional<std::string> lifecycle_refusal(const State& state) {
  const GroupState& group = state.group;
  if (state.settings.lifecycle_hooks.empty() || !in_group(state)) return std::nullopt;
  const RetryState* refused = nullptr;
  for (const RetryState* lookup : {&group.hook_list.retry, &group.instance.retry}) {
    if (lookup->is(Status::failed) || (!group.hooks && lookup->failures >= lookup_failures_tolerated)) refused = lookup;
  }
  for (const auto& [name, held] : group.held_hooks) {
    if (held.call.is(Status::failed)) refused = &held.call;
  }
  if (!refused) return std::nullopt;
  return fmt::format("{}. If this host needs no lifecycle hook, set autoscaling.lifecycle_hooks = []",
                     refused->failure->reason);
}

void report_lifecycle_refusal(StepContext& ctx) {
  if (!ctx.persistent.episode) return;
  auto& problems = ctx.persistent.episode->problems;
  if (auto refusal = lifecycle_refusal(ctx.state)) {
    add_problem(problems, {std::string{refusal_name}, std::move(*refusal), Effect::noted});
  } else if (ctx.state.group.hooks) {
    remove_problem(problems, refusal_name);
  }
}

}  // namespace lastcall::core
