#pragma once

#include "lastcall/core/step.hpp"
#include "lastcall/daemon/calls.hpp"
#include "lastcall/daemon/hooks.hpp"
#include "lastcall/daemon/journal.hpp"
#include "lastcall/daemon/sources.hpp"
#include "lastcall/daemon/status_file.hpp"
#include "lastcall/daemon/workload_runner.hpp"

namespace lastcall::daemon {

/// Feeds the core, saves what it must remember, and carries out what it decides.
class Agent final : public EventSink {
 public:
  /// A drill has nothing to do with the real host: no systemd, logind or cloud-init.
  Agent(workload::Host& host, workload::Workloads workloads, bool drill);

  /// Until `stop` is set. Stopping finishes nothing: the next start goes on from the journal.
  /// It fails where another agent has the state folder.
  Task<Result<>> run(io::Flag& stop);

  void feed(core::Event event) override;
  [[nodiscard]] const core::State& state() const override { return state_; }
  [[nodiscard]] report::Snapshot snapshot() const override;
  [[nodiscard]] Moment now() const override { return host_.instance.now(); }
  Task<> until_published() override { return status_.flushed(); }
  Task<> until_saved() override;
  void touch() override { status_.touch(); }

 private:
  Task<> start();
  Task<> open_state_folder();
  Task<> serve_control(io::Fd listener);
  Task<> open_run_folder();
  Task<> identify();
  void tell_identity();
  Task<> wake_at(Instant time);

  void step(const core::Event& event);
  void perform(const core::Action& action);
  void warn(const std::string& topic, const Result<>& result);

  workload::Host& host_;
  bool drill_;
  io::Scope scope_;
  WorkloadRunner workloads_;
  Hooks hooks_;
  Calls calls_;
  Sources sources_;
  Journal journal_;
  StatusFile status_;
  std::optional<io::Fd> state_lock_;  ///< none while the state folder is not fit for the journal
  io::Fd run_lock_;

  core::State state_;
  std::deque<core::Action> outbox_;
  bool performing_ = false;
  std::optional<Instant> wake_;
  io::Job alarm_;

  std::vector<core::Event> held_;  ///< what came before the core was started
  io::Flag journal_read_;
  io::Flag run_folder_opened_;
  io::Flag identified_;
  io::Flag polled_;
  io::Flag running_;
  io::Flag refused_;
  Result<> refusal_ = success;
  bool stopping_ = false;

  report::Counts counts_;
  std::map<std::string, std::string> warnings_;
  std::tuple<core::Phase, std::optional<core::Occasion>, core::Serial, std::size_t, bool> headline_;
};

}  // namespace lastcall::daemon
