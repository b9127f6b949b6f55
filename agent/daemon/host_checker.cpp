#include "lastcall/daemon/host_checker.hpp"

#include "lastcall/config/load.hpp"
#include "lastcall/core/scripts.hpp"
#include "lastcall/daemon/hook_list.hpp"
#include "lastcall/daemon/shutdown.hpp"
#include "lastcall/io/background.hpp"
#include "lastcall/workload/registry.hpp"

namespace lastcall::daemon {
namespace {

/// `lastcall status` has it check at once, so this is only for the status file and metrics.
constexpr Duration check_interval = 30s;

/// It reads the disk.
report::ConfigState compare_with_files(const config::Config& running) {
  const config::Config files = config::load(workload::config_keys(), *running.source);
  if (!files.errors.empty() && files.errors != running.errors) return report::ConfigState::invalid;
  // Where a file was skipped, its folders only seem to have changed.
  if (files.errors.empty() && !config::needs_restart(running, files).empty()) return report::ConfigState::needs_restart;
  const bool same = files.errors == running.errors && files.environment_hash == running.environment_hash &&
                    config::changed_keys(workload::config_keys(), running, files).empty();
  return same ? report::ConfigState::current : report::ConfigState::needs_reload;
}

/// It reads the disk.
report::HostCheck check_scripts(const config::Config& config) {
  report::HostCheck found;
  for (const core::Stage stage : all_of<core::Stage>()) {
    for (const core::Script& script : list_scripts(config, stage)) {
      if (!script.refusal) {
        ++found.scripts[stage];
      } else {
        found.script_problems.push_back(
            fmt::format("{} will not run: {}", core::script_name(stage, script.name), script.refusal->text()));
      }
    }
  }
  for (const MisplacedHook& hook : find_misplaced_hooks(config.hooks_dir))
    found.script_problems.push_back(hook.message());
  return found;
}

}  // namespace

Task<> HostChecker::check_config() {
  if (!config_.source) co_return;
  const std::function compare = [running = config_] { return compare_with_files(running); };
  const report::ConfigState state = co_await io::in_background(bus_.loop(), compare);
  if (std::exchange(config_state_, state) != state) sink_.status_changed();
}

Task<> HostChecker::check_host() {
  const std::function read = [config = config_] { return check_scripts(config); };
  report::HostCheck found = co_await io::in_background(bus_.loop(), read);
  found.workloads = co_await workloads_.summarise();
  found.clustered = co_await workloads_.clustered();
  found.delays_shutdown = core::YesNo::yes;
  if (!has_delay_lock_) found.delays_shutdown = co_await shutdown_unit_is_active(bus_);
  if (std::exchange(latest_, found) != found) sink_.status_changed();
}

Task<> HostChecker::run() {
  for (;;) {
    wanted_.clear();
    ++checks_begun_;
    co_await io::all(check_config(), check_host());
    checks_finished_ = checks_begun_;
    progress_.set();
    co_await wanted_.wait_for(check_interval);
  }
}

Task<> HostChecker::until_finished(std::uint64_t check) {
  while (checks_finished_ < check) {
    progress_.clear();
    co_await progress_.wait();
  }
}

Task<> HostChecker::refresh() {
  request();
  co_await io::race(until_finished(checks_begun_ + 1), io::sleep(io::disk_timeout));
}

}  // namespace lastcall::daemon
