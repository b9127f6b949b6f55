#include "lastcall/daemon/plan.hpp"

#include "lastcall/core/plan.hpp"
#include "lastcall/core/scripts.hpp"
#include "lastcall/daemon/hook_folder.hpp"

namespace lastcall::daemon {
namespace {

json::Value seconds(std::optional<Duration> duration) {
  return duration ? json::Value(std::chrono::round<std::chrono::seconds>(*duration).count()) : nullptr;
}

}  // namespace

json::array describe_scripts(const io::Path& hooks_dir) {
  json::array scripts;
  for (const core::Stage stage :
       {core::Stage::notice, core::Stage::pre_drain, core::Stage::drain, core::Stage::post_drain}) {
    for (const core::Script& script : list_scripts(hooks_dir, stage)) {
      scripts.push_back({{"name", core::script_name(stage, script.name)},
                         {"blocker", json::from(script.refusal ? script.refusal->text() : "")}});
    }
  }
  return scripts;
}

json::Value describe_plan(const core::State& state, const std::vector<Result<std::vector<core::Item>>>& dry_runs,
                          json::array scripts, std::optional<Duration> within, Timestamp now) {
  std::vector<std::vector<core::Item>> found;
  json::array errors;
  for (const auto& dry_run : dry_runs) {
    if (!dry_run) {
      errors.push_back({{"name", state.workloads.at(found.size()).traits.name}, {"cause", dry_run.error().message}});
    }
    found.push_back(dry_run ? *dry_run : std::vector<core::Item>{});
  }
  const core::Plan plan = core::plan_drain(state, found, within, now);

  json::array items;
  for (const core::PlannedItem& planned : plan.items) {
    const core::Item& item = planned.item;
    items.push_back({{"name", item.name},
                     {"wave", item.wave},
                     {"grace", seconds(item.grace)},
                     {"let_finish", planned.let_finish},
                     {"leaving", item.leaving},
                     {"ask_at", seconds(planned.asked)},
                     {"force_at", seconds(planned.forced)},
                     {"force_grace", planned.forced ? seconds(planned.forced_grace) : nullptr},
                     {"blocker", json::from(item.blocker)}});
  }
  return {{"version", 1},
          {"post_drain_at", seconds(plan.cutoff)},
          {"hooks", std::move(scripts)},
          {"items", std::move(items)},
          {"errors", std::move(errors)}};
}

}  // namespace lastcall::daemon
