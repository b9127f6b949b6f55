#pragma once

#include "lastcall/core/step_context.hpp"

// Finds the instance's Auto Scaling group, its state there, and our lifecycle hooks.
namespace lastcall::core {

void on(StepContext& ctx, const event::InstanceDescribed& described);
void on(StepContext& ctx, const event::GroupNeeded& needed);
void on(StepContext& ctx, const event::HooksDescribed& described);

void advance_group(StepContext& ctx);

/// Marks what is known as out of date, so that it is looked up again.
void invalidate_lookups(StepContext& ctx);

/// Whether the agent may call a lifecycle hook of this name. It never calls AWS's own, whatever the patterns say.
bool is_ours(const std::vector<std::string>& patterns, const std::string& hook);
bool belongs_to_aws(std::string_view hook);

/// Whether EKS or ECS drains the instance while this termination hook holds it.
bool aws_drains_under(std::string_view hook);

/// Keeps only the known hooks that the settings let the agent call.
void keep_only_hooks_to_complete(StepContext& ctx);

/// The group's name, or none if the instance is known to be in no group. It fails while that is not known.
Result<std::optional<std::string>> group_name(const State& state);

/// According to the API or, if that has not answered, the target state.
bool in_group(const State& state);

/// Whether termination hooks hold the instance, or are about to.
bool terminating(const PersistentState& persistent);

/// Whether the instance is on its way into the group or its warm pool.
bool is_launching(const State& state);

bool in_service(const State& state);

}  // namespace lastcall::core
