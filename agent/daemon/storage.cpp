#include "lastcall/daemon/storage.hpp"

#include "lastcall/core/applications.hpp"
#include "lastcall/daemon/second_agent.hpp"
#include "lastcall/io/trust.hpp"
#include "lastcall/workload/holds/holds.hpp"

namespace lastcall::daemon {
namespace {

Result<> make_trusted_folder(const io::Path& folder, mode_t mode) {
  const auto made = io::make_folder(folder, mode);
  return made ? io::check_trust(folder) : made;
}

bool was_refusing_work(const config::Config& config) {
  const auto last = read_status_file(config);
  return last && json::at(*last, "/accepting_work") == json::Value(false);
}

void warn_of_status_file(EventSink& sink, const Result<>& result) {
  sink.set_warning("status file", in_context("there is no status file", result));
}

void warn_of_state_file(EventSink& sink, const Result<>& result) {
  sink.set_warning("state file",
                   in_context("the state file cannot be written, so a restart would repeat hook scripts", result));
}

}  // namespace

Storage::Storage(const config::Config& config, io::Scope& scope, EventSink& sink)
    : config_(config),
      loop_(scope.loop()),
      sink_(sink),
      state_file_(scope, config.state_dir, [&sink](const Result<>& written) { warn_of_state_file(sink, written); }),
      status_(scope, sink, [&sink](const Result<>& written) { warn_of_status_file(sink, written); }) {}

Task<Result<>> Storage::lock_state_folder() {
  const std::function lock = [folder = config_.state_dir] {
    const auto usable = make_trusted_folder(folder, 0700);
    Result<io::Fd> held = usable ? io::lock_folder(folder) : usable.error();
    if (failed_as(held, Cause::blocked)) record_refused_start(folder);
    return held;
  };
  auto locked = co_await io::in_background(loop_, lock);
  if (locked) state_lock_ = std::move(*locked);
  co_return without_value(locked);
}

Task<std::optional<core::PersistentState>> Storage::load() {
  auto loaded = co_await state_file_.load();
  sink_.set_warning("old state file", without_value(loaded));
  if (!loaded) co_return std::nullopt;
  co_return std::move(*loaded);
}

Task<> Storage::open_run_folder() {
  const std::function mark = [folder = config_.run_dir]() -> Result<io::Fd> {
    if (const auto usable = make_trusted_folder(folder, 0755); !usable) return usable.error();
    return io::mark_in_use(folder);
  };
  auto marked = co_await io::in_background(loop_, mark);
  warn_of_status_file(sink_, without_value(marked));
  if (!marked) co_return;
  run_folder_mark_ = std::move(*marked);
  run_folder_usable_ = true;
  const std::function read = [config = config_] { return was_refusing_work(config); };
  const bool refused = co_await io::in_background(loop_, read);
  if (refused) sink_.feed(core::event::WorkWasRefused{});
  co_await update_hold_file();
  status_.open(config_.status_file());
}

Task<> Storage::update_hold_file() {
  if (!run_folder_usable_) co_return;
  const std::function make = [config = config_] { return workload::holds::make_hold_file(config); };
  const Result<> made = co_await io::in_background(loop_, make);
  sink_.set_warning("hold file", in_context("applications cannot take holds", made));
}

bool Storage::save(const core::State& state) {
  const core::PersistentState& persistent = state.persistent;
  const bool writing =
      state_lock_ && state.state_file.status == core::StateFileStatus::in_use && state_file_.save(persistent);
  Headline headline{.phase = core::phase_of(state),
                    .notices = persistent.notices.size(),
                    .spot_warning = state.spot.warning.has_value(),
                    .observe_only = state.settings.observe_only,
                    .accepting_work = core::accepting_work(state)};
  if (persistent.drain) headline.drain = persistent.drain->context;
  if (!persistent.notices.empty()) headline.newest_notice = persistent.notices.back().scripts.serial;
  if (std::exchange(headline_, headline) != headline) status_.mark_headline_changed();
  return writing;
}

Task<> Storage::until_saved() {
  co_await state_file_.flushed();
  co_await status_.flushed();
}

}  // namespace lastcall::daemon
