#include "lastcall/daemon/agent.hpp"
#include "lastcall/daemon/control.hpp"
#include "lastcall/daemon/second_agent.hpp"
#include "lastcall/daemon/shutdown.hpp"
#include "lastcall/io/log.hpp"
#include "lastcall/io/systemd.hpp"

// How the Agent starts and stops. Polling starts first, and nothing waits long for a disk.
namespace lastcall::daemon {
namespace {

namespace event = core::event;

Task<> ping_watchdog(Duration timeout) {
  constexpr int pings_per_timeout = 3;  // so that one late ping is not fatal
  for (;;) {
    io::systemd::notify("WATCHDOG=1");
    co_await io::sleep(timeout / pings_per_timeout);
  }
}

}  // namespace

Task<Result<>> Agent::run(io::AsyncEvent& stop) {
  for (const std::string& error : config_.errors) log::error("skipped in the configuration: {}", error);
  for (const std::string& replaced : config_.replaced_lists) log::warn("{}", replaced);
  if (config_.core.observe_only) log::warn("agent.observe_only is on: notices are only logged and reported");
  poller_.start(scope_);
  scope_.spawn(identity_.run());
  scope_.spawn(open_state_folder());
  scope_.spawn(open_run_folder());
  scope_.spawn(run_timer());
  scope_.spawn(start());

  co_await io::race(stop.wait(), start_failed_.wait());
  stopping_ = true;
  io::systemd::notify("STOPPING=1");
  co_await io::all(scripts_.stop_all(), storage_.flush_state_file());
  // If another agent has the lock, the status file is that one's.
  if (running_.is_set() && exit_result_) co_await storage_.publish_stopped();
  co_await scope_.close();
  co_await metrics_.close();
  co_return exit_result_;
}

/// Events are queued for a moment, so that the core usually gets the instance id and the state file before a notice.
Task<> Agent::start() {
  co_await io::race(io::all(state_file_read_.wait(), run_folder_opened_.wait(),
                            io::first_of(identity_.until_reported(), io::sleep(identity_timeout))),
                    io::sleep(io::disk_timeout));
  if (stopping_) co_return;
  std::ranges::stable_sort(early_events_, {}, [](const core::Event& early) {
    return std::pair{!std::holds_alternative<event::IdentityRead>(early), core::source_of(early).has_value()};
  });
  for (const core::Event& early : std::exchange(early_events_, {})) step(early);
  running_.set();
  feed(event::Tick{});
  start_services();
  co_await storage_.until_saved();  // a service that is ordered after this one reads the status file at once
  io::systemd::notify("READY=1");
}

void Agent::start_services() {
  workloads_.discover([this] { host_.request(); });
  scope_.spawn(storage_.keep_status_current());
  scope_.spawn(io::ignore_result(metrics_.listen(config_.metrics)));
  scope_.spawn(watch_logind(bus_, *this, [this](bool held) { host_.set_delay_lock(held); }));
  scope_.spawn(host_.run());
  scope_.spawn(reloader_.apply_deferred());
  scope_.spawn(reload_on_request());
  if (const auto timeout = io::systemd::watchdog_timeout()) scope_.spawn(ping_watchdog(*timeout));
}

Task<> Agent::reload_on_request() {
  for (;;) {
    co_await reload_requested_.wait();
    reload_requested_.clear();
    co_await io::ignore_result(reloader_.reload());  // it logs what it has to say
  }
}

Task<> Agent::open_state_folder() {
  const Result<> locked = co_await storage_.lock_state_folder();
  if (failed_as(locked, Cause::blocked)) {
    exit_result_ = already_running(config_.state_dir);
    stopping_ = true;
    co_return start_failed_.set();
  }
  set_warning("state folder", in_context("there is no state file (journal.json) or control socket", locked));
  std::optional<core::PersistentState> saved;
  if (locked) {
    const std::function listen = [socket = config_.control_socket()] { return io::listen_at(socket); };
    auto listener = co_await io::in_background(scope_.loop(), listen);
    set_warning("control socket", without_value(listener));
    if (listener) scope_.spawn(serve_control(std::move(*listener)));
    saved = co_await storage_.load();
  }
  feed(event::StateFileRead{std::move(saved)});
  state_file_read_.set();
}

Task<> Agent::open_run_folder() {
  co_await storage_.open_run_folder();
  run_folder_opened_.set();
}

Task<> Agent::serve_control(io::Fd listener) {
  co_await running_.wait();
  const ControlContext context{*this, host_, planner_, reloader_};
  io::serve(scope_, std::move(listener),
            [context](io::Incoming request) { return handle_request(context, std::move(request)); });
}

}  // namespace lastcall::daemon
