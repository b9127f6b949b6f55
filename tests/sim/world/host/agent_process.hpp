#pragma once

#include "lastcall/config/config.hpp"
#include "lastcall/io/http_server.hpp"
#include "lastcall/workload/clients.hpp"
#include "world/timeline.hpp"

namespace lastcall::sim {

class Host;
class AgentProcess;

/// What the process runs. It must end once `stop` is set.
using Program = std::function<Task<>(AgentProcess&)>;
/// `lastcall run`.
Task<> run_agent(AgentProcess& process);

/// One run of the agent, on a real event loop that the simulation turns by hand. The functions in os/ act on it.
class AgentProcess {
  using Timers = std::multimap<Duration, std::function<void()>>;

 public:
  /// Calls a function at a time on the host's steady clock, unless it is destroyed first.
  class Timer {
   public:
    Timer(Duration at, std::function<void()> what);
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer();

    [[nodiscard]] bool fired() const { return !entry_; }

   private:
    std::optional<Timers::iterator> entry_;
  };

  AgentProcess(Host& owner, const Program& program);
  AgentProcess(const AgentProcess&) = delete;
  AgentProcess& operator=(const AgentProcess&) = delete;
  /// As kill -9. Coroutines cannot just be dropped, so the program is stopped with `dead` set.
  ~AgentProcess();

  /// A thread has one at a time.
  static AgentProcess& current();

  [[nodiscard]] bool exited() const { return !main_.running(); }
  [[nodiscard]] Duration steady_time() const;
  [[nodiscard]] Duration next_timer() const { return timers_.empty() ? never : timers_.begin()->first; }
  void fire_next_timer();

  Host& host;
  bool dead = false;  ///< nothing that it does has any effect
  Duration time_since_death{};

 private:
  struct Registration {
    explicit Registration(AgentProcess* process);
    ~Registration();
  };
  Registration registration_{this};
  Timers timers_;

 public:
  config::Config config;
  io::Loop loop{1};
  workload::Clients clients;
  io::AsyncEvent stop{loop};
  std::function<void(io::Incoming, std::function<void(const io::Reply&)>)> control_socket;

 private:
  io::Scope scope_{loop};
  io::Job main_;
};

}  // namespace lastcall::sim
