#include "lastcall/daemon/plan.hpp"

#include "lastcall/core/plan.hpp"
#include "lastcall/daemon/hook_list.hpp"
#include "lastcall/io/background.hpp"
#include "lastcall/io/log.hpp"
#include "lastcall/report/plan.hpp"

namespace lastcall::daemon {

Task<json::Value> Planner::plan(std::optional<core::event::DrainRequested> request) {
  const std::vector<Result<core::Preview>> previews = co_await workloads_.dry_run();
  const core::State& state = sink_.state();
  core::PlanInput input{.request = std::move(request)};
  std::vector<core::Problem> errors;
  for (const Result<core::Preview>& preview : previews) {
    if (!preview) errors.push_back({state.workloads.at(input.workloads.size()).traits.name, preview.error().message});
    input.workloads.push_back(preview ? *preview : core::Preview{});
  }

  // Off the loop: it reads the disk, and playing the drain of a thousand pods takes a while.
  const std::function make = [state, input, errors, config = config_, now = sink_.now()]() mutable {
    for (const core::Stage stage :
         {core::Stage::notice, core::Stage::pre_drain, core::Stage::drain, core::Stage::post_drain})
      input.scripts[stage] = list_scripts(config, stage);
    return report::describe_plan(core::plan_drain(state, input, now), errors);
  };
  co_return co_await io::in_background(loop_, make);
}

Task<> Planner::log_plan() {
  const json::Value made = co_await plan(std::nullopt);
  log::info("observe only: nothing is done. The plan would be: {}", report::plan_heading(made));
  for (const report::PlanLine& line : report::plan_lines(made))
    log::info("observe only: {}: {}{}", line.name, line.text,
              line.blocker.empty() ? "" : "; blocked now: " + line.blocker);
  for (const json::Value& warning : json::list(made, "/warnings")) log::warn("observe only: {}", json::text(warning));
  for (const json::Value& error : json::list(made, "/errors"))
    log::warn("observe only: {} would fail: {}", json::text(error, "/name"), json::text(error, "/cause"));
}

}  // namespace lastcall::daemon
