#pragma once

#include "lastcall/core/action.hpp"
#include "lastcall/daemon/port.hpp"
#include "lastcall/workload/workload.hpp"

namespace lastcall::daemon {

io::Path stage_folder(const io::Path& hooks_dir, core::Stage stage);

/// A stage's scripts in order, each with the reason where it will not be run.
std::vector<core::Script> list_scripts(const io::Path& hooks_dir, core::Stage stage);

/// Runs hook scripts, and logs their output.
class Hooks {
 public:
  Hooks(workload::Host& host, io::Scope& scope, Port& port, bool drill)
      : host_(host), scope_(scope), port_(port), drill_(drill) {}

  void perform(const core::action::ListScripts& list);
  void perform(const core::action::RunScript& run);
  void perform(const core::action::StopScript& stop);

  /// Tells each running script to stop, and waits for that as long as a stage would.
  Task<> stop_all();

 private:
  Task<> supervise(core::action::RunScript run, std::shared_ptr<io::Flag> stop);
  [[nodiscard]] io::Environment environment_for(const core::action::RunScript& run) const;

  workload::Host& host_;
  io::Scope& scope_;
  Port& port_;
  bool drill_;
  std::map<core::Serial, std::shared_ptr<io::Flag>> running_;
};

}  // namespace lastcall::daemon
