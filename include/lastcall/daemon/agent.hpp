#pragma once

#include "lastcall/core/step.hpp"
#include "lastcall/daemon/crew.hpp"
#include "lastcall/daemon/folders.hpp"
#include "lastcall/daemon/hooks.hpp"
#include "lastcall/daemon/journal.hpp"
#include "lastcall/daemon/sources.hpp"

namespace lastcall::daemon {

/// Feeds the core, saves what it must remember, and carries out what it decides.
class Agent final : public Port {
 public:
  /// A drill has nothing to do with the real host: no systemd, logind or cloud-init.
  Agent(workload::Host& host, workload::Workloads workloads, Folders folders, bool drill);

  /// Until `stop` is set. Stopping finishes nothing: the next start goes on from the journal.
  /// It fails where the journal turns out, too late, to be another instance's; a new start then ignores it.
  Task<Result<>> run(io::Flag& stop);

  void feed(core::Event event) override;
  [[nodiscard]] const core::State& state() const override { return state_; }
  [[nodiscard]] report::Snapshot snapshot() const override;
  void touch() override { status_stale_.set(); }
  Task<> until_running() override;

 private:
  void restore();
  void start_afresh(core::Facts facts);
  void open_servers();
  Task<> identify();
  Task<> hold_until_identified();
  Task<> keep_status_fresh();
  Task<> wake_at(Instant time);

  void step(const core::Event& event);
  void flush();
  void save();
  void publish();
  void warn(const std::string& topic, const Result<>& result);

  void perform(const core::Action& action);
  Task<> call(core::action::DescribeInstance describe);
  Task<> call(core::action::DescribeHooks describe);
  Task<> call(core::action::SignalHook signal);
  Task<> call(core::action::CheckReadiness check);
  Task<> call(core::action::Deliver deliver);

  workload::Host& host_;
  Folders folders_;
  bool drill_;
  io::Scope scope_;
  Crew crew_;
  Hooks hooks_;
  Sources sources_;
  Journal journal_;

  core::State state_;
  JournalEntry saved_;
  std::deque<core::Action> outbox_;
  bool flushing_ = false;
  std::optional<Instant> wake_;
  io::Job alarm_;

  std::vector<core::Event> held_;  ///< what came before it was known whose journal this is
  io::Flag asked_to_run_;
  io::Flag identified_;
  io::Flag polled_;
  io::Flag running_;
  io::Flag foreign_journal_;
  bool stopping_ = false;

  report::Counts counts_;
  std::map<std::string, std::string> warnings_;
  io::Flag status_stale_;
  std::tuple<core::Phase, core::Occasion, std::size_t> headline_;
};

}  // namespace lastcall::daemon
