#include "lastcall/daemon/status_file.hpp"

#include "lastcall/io/systemd.hpp"

namespace lastcall::daemon {
namespace {

/// Changes to items can come by the thousand, so they are written together.
constexpr Duration min_status_interval = 100ms;

/// The file is rewritten this often even if nothing changes, to update its times.
constexpr Duration draining_status_interval = 1s;
constexpr Duration resting_status_interval = 1min;

/// Its folder is usually in memory, so a write that takes longer than this is stuck.
constexpr Duration status_write_timeout = 500ms;
/// For a caller that must know the result. A busy host can take this long to run the write.
constexpr Duration confirmed_write_timeout = 5s;

}  // namespace

Result<json::Value> read_status_file(const config::Config& config) {
  const auto text = io::read_file(config.status_file(), report::max_status_size);
  return text ? json::parse(*text) : text.error();
}

StatusFile::StatusFile(io::Scope& scope, const EventSink& sink, std::function<void(const Result<>&)> on_write)
    : sink_(sink), writer_(scope, std::move(on_write)), stale_(scope.loop()), new_headline_(scope.loop()) {}

void StatusFile::open(io::Path file) {
  file_ = std::move(file);
  mark_headline_changed();
}

void StatusFile::mark_headline_changed() {
  ++headline_;
  new_headline_.set();
  mark_changed();
}

void StatusFile::render() {
  stale_.clear();
  new_headline_.clear();
  report::Snapshot now = sink_.snapshot();
  now.stopped = stopped_;
  unpublished_ = {headline_, json::write(report::to_json(now)) + "\n", report::status_line(now)};
}

void StatusFile::publish() {
  if (!unpublished_) return;
  Rendering rendering = *std::exchange(unpublished_, std::nullopt);
  published_headline_ = rendering.headline;
  io::systemd::notify("STATUS=" + rendering.line);
  if (file_.empty()) return;
  // Only a new headline wakes `lastcall hold` and `lastcall wait`, of which a host may have a thousand.
  writer_.submit([file = file_, written = written_headline_, rendering = std::move(rendering)] {
    const bool is_news = *written != rendering.headline;
    Result<> result =
        is_news ? io::write_file(file, rendering.text, 0644) : io::write_file_quietly(file, rendering.text, 0644);
    if (result) *written = rendering.headline;
    return result;
  });
}

void StatusFile::publish_headline() {
  if (published_headline_ == headline_) return;
  if (!unpublished_ || unpublished_->headline != headline_) render();
  publish();
}

Task<> StatusFile::flushed() {
  publish_headline();
  return writer_.flushed(status_write_timeout);
}

Task<Result<>> StatusFile::written() {
  if (file_.empty()) co_return fail(Cause::absent, "there is no status file");
  publish_headline();
  co_return co_await writer_.written(confirmed_write_timeout);
}

Task<> StatusFile::publish_stopped() {
  stopped_ = true;
  mark_headline_changed();
  return flushed();
}

Task<> StatusFile::keep_current(StateFile& state_file) {
  for (;;) {
    render();
    co_await state_file.flushed();
    publish();
    co_await new_headline_.wait_for(min_status_interval);
    const bool draining = core::phase_of(sink_.state()) == core::Phase::draining;
    co_await stale_.wait_for(draining ? draining_status_interval : resting_status_interval);
  }
}

}  // namespace lastcall::daemon
