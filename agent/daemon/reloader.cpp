#include "lastcall/daemon/reloader.hpp"

#include "lastcall/config/load.hpp"
#include "lastcall/core/reload.hpp"
#include "lastcall/io/background.hpp"
#include "lastcall/io/log.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/workload/registry.hpp"

namespace lastcall::daemon {
namespace {

/// Shorter than `lastcall reload` waits.
constexpr Duration read_timeout = 5s;

/// It reads the disk. A file that is cut off between two lines is still valid TOML, so it also looks for a writer.
Result<config::Config> read_for_reload(const config::Source& source) {
  config::Config read = config::load(workload::config_keys(), source);
  for (const io::Path& file : read.files) {
    if (io::is_being_written(file))
      read.errors.push_back(fmt::format("{}: it is still being written; reload once that has ended", file.native()));
  }
  // A writer may have closed its file between the read and that check.
  const config::Config again = config::load(workload::config_keys(), source);
  if (read.errors.empty() &&
      (!again.errors.empty() || !config::changed_keys(workload::config_keys(), read, again).empty()))
    read.errors.emplace_back("the files changed while they were being read; reload once that has ended");
  return read;
}

/// A webhook is known by its settings, or else by its URL. A new URL in the place of an old one is taken to be its
/// correction.
std::optional<std::size_t> new_position(std::size_t index, const std::vector<config::Webhook>& before,
                                        const std::vector<config::Webhook>& after) {
  const config::Webhook& webhook = before.at(index);
  const bool place_is_kept = index < after.size();
  auto same = std::ranges::find(after, webhook);
  if (same == after.end() && place_is_kept && after[index].url == webhook.url) return index;
  if (same == after.end()) same = std::ranges::find(after, webhook.url, &config::Webhook::url);
  if (same != after.end()) return static_cast<std::size_t>(same - after.begin());
  if (place_is_kept && std::ranges::count(before, after[index].url, &config::Webhook::url) == 0) return index;
  return std::nullopt;
}

std::map<std::size_t, std::size_t> match_receivers(const config::Config& before, const config::Config& after) {
  std::map<std::size_t, std::size_t> keys;
  for (std::size_t index = 0; index < before.webhooks.size(); ++index) {
    if (const auto position = new_position(index, before.webhooks, after.webhooks)) keys[index] = *position;
  }
  if (!after.event_bus.empty()) keys[core::eventbridge_receiver] = core::eventbridge_receiver;
  return keys;
}

bool settings_changed(const workload::Descriptor& descriptor, const config::Config& before,
                      const config::Config& after) {
  config::Keys keys = descriptor.keys;
  for (const std::string_view name : descriptor.shared_keys)
    keys.push_back(*config::find_key(workload::config_keys(), name));
  return !config::changed_keys(keys, before, after).empty();
}

}  // namespace

Task<ReloadReport> Reloader::reload() {
  if (!running_.source) co_return ReloadReport{{"this agent reads no configuration file"}};
  const auto permit = co_await mutex_.acquire();
  const std::function read = [source = *running_.source] { return read_for_reload(source); };
  auto next = co_await io::within(read_timeout, io::in_background(clients_.loop, read));

  ReloadReport report;
  report.errors = next ? next->errors : std::vector{next.error().about("the configuration's disk").message};
  for (const std::string& error : report.errors) log::error("reload refused, so the old settings stay: {}", error);
  if (report.errors.empty()) {
    report.needs_restart = config::needs_restart(running_, *next);
    next->state_dir = running_.state_dir;
    next->run_dir = running_.run_dir;
    next->environment_hash = running_.environment_hash;
    for (const std::string& what : report.needs_restart)
      log::warn("reload: {} has changed, which needs a restart", what);
    report.changed = config::changed_keys(workload::config_keys(), running_, *next);
    report.deferred = core::reload_must_wait(sink_.state(), next->core);
    deferred_.reset();
    if (report.deferred) {
      log::info("reload: it is applied after this drain's outcome");
      deferred_ = std::move(*next);
    } else if (const auto applied = co_await apply(std::move(*next)); !applied) {
      report.warnings.push_back(applied.error().about("metrics.listen").message);
    }
  }
  co_await host_.refresh();
  co_return report;
}

void Reloader::on_step() {
  if (deferred_ && !core::reload_must_wait(sink_.state(), deferred_->core)) may_apply_.set();
}

// In a coroutine of its own, because a step can begin inside a workload that the reload replaces.
Task<> Reloader::apply_deferred() {
  for (;;) {
    co_await may_apply_.wait();
    may_apply_.clear();
    const auto permit = co_await mutex_.acquire();
    if (!deferred_ || core::reload_must_wait(sink_.state(), deferred_->core)) continue;
    config::Config next = *std::exchange(deferred_, std::nullopt);
    co_await io::ignore_result(apply(std::move(next)));  // the status has the warning
    host_.request();
  }
}

Task<Result<>> Reloader::apply(config::Config next) {
  const config::Config before = std::exchange(running_, std::move(next));
  log::configure(running_.log_level, running_.log_format);
  const std::vector<std::string> changed = config::changed_keys(workload::config_keys(), before, running_);
  log::info("reloaded: {}", changed.empty() ? "no setting has changed" : io::join(changed, ", "));

  core::event::Reloaded reloaded{.settings = running_.core, .receivers = match_receivers(before, running_)};
  for (std::uint8_t index = 0; const workload::Descriptor& descriptor : workload::descriptors()) {
    const core::WorkloadId id{index++};
    if (settings_changed(descriptor, before, running_))
      reloaded.replaced[id] = workloads_.replace(id, descriptor.create(clients_, running_));
  }
  sink_.feed(reloaded);
  co_await io::race(storage_.update_hold_file(), io::sleep(io::disk_timeout));
  workloads_.discover_again();
  co_return co_await metrics_.listen(running_.metrics);
}

}  // namespace lastcall::daemon
