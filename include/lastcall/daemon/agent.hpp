#pragma once

#include "lastcall/core/step.hpp"
#include "lastcall/daemon/calls.hpp"
#include "lastcall/daemon/identity.hpp"
#include "lastcall/daemon/metadata_poller.hpp"
#include "lastcall/daemon/plan.hpp"
#include "lastcall/daemon/reloader.hpp"
#include "lastcall/daemon/reporter.hpp"
#include "lastcall/daemon/script_runner.hpp"
#include "lastcall/daemon/storage.hpp"

namespace lastcall::daemon {

/// The core's driver: it feeds the core events, saves its state, and carries out its actions.
class Agent final : public EventSink {
 public:
  Agent(workload::Clients& clients, config::Config config, workload::Workloads workloads);

  /// Runs until `stop` is set. A drain is then left unfinished, and the next start continues it from the state file.
  /// It fails if another agent has locked the state folder.
  Task<Result<>> run(io::AsyncEvent& stop);

  /// For SIGHUP. Requests that come during a reload cause one more.
  void request_reload() { reload_requested_.set(); }

  void feed(core::Event event) override;
  Task<> next_group_reply() override;
  [[nodiscard]] const core::State& state() const override { return state_; }
  [[nodiscard]] bool at_rest() const override;
  [[nodiscard]] report::Snapshot snapshot() const override;
  [[nodiscard]] Timestamp now() const override { return instance_.now(); }
  Task<> until_published() override { return storage_.until_published(); }
  Task<> until_saved() override;
  Task<Result<>> status_written() override { return storage_.status_written(); }
  void status_changed() override { storage_.status_changed(); }
  void set_warning(const std::string& subject, const Result<>& result) override;

 private:
  // Start-up and shutdown, in startup.cpp.
  Task<> start();
  Task<> open_state_folder();
  Task<> open_run_folder();
  Task<> serve_control(io::Fd listener);
  void start_services();
  Task<> reload_on_request();

  // The loop, in agent.cpp.
  void step(const core::Event& event);
  void perform(const core::Action& action);
  Task<> run_timer();

  config::Config config_;
  aws::Instance& instance_;
  io::Bus& bus_;
  io::Scope scope_;
  WorkloadRunner workloads_;
  ScriptRunner scripts_;
  Calls calls_;
  Reporter reporter_;
  MetadataPoller poller_;
  IdentityReader identity_;
  Storage storage_;
  HostChecker host_;
  MetricsServer metrics_;
  Planner planner_;
  Reloader reloader_;

  core::State state_;
  std::deque<core::Action> pending_actions_;
  bool performing_ = false;
  std::optional<Instant> wake_;
  io::AsyncEvent wake_moved_;
  io::AsyncEvent group_reply_;

  std::vector<core::Event> early_events_;  ///< those that came before `running_` was set
  io::AsyncEvent state_file_read_;
  io::AsyncEvent run_folder_opened_;
  io::AsyncEvent running_;
  io::AsyncEvent start_failed_;
  io::AsyncEvent reload_requested_;
  Result<> exit_result_ = success;
  bool stopping_ = false;

  report::Counts counts_;
  std::map<std::string, std::string> warnings_;  ///< by subject
};

}  // namespace lastcall::daemon
