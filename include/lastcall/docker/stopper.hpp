#pragma once

#include <map>

#include "lastcall/docker/engine.hpp"

namespace lastcall::docker {

/// The engine answers a stop request only once the container has stopped, and shows no sign of it until then. This
/// keeps such requests open in the background, and so knows which containers are stopping.
class Stopper {
 public:
  using Spawn = std::function<void(Task<>)>;

  struct Stop {
    Instant began;
    Duration timeout{};
    Instant ends = Instant::max();  ///< when it was answered or, after a hang-up, when it must be over
    Result<bool> result = true;     ///< as `Engine::stop` gives it

    [[nodiscard]] bool open() const { return ends == Instant::max(); }
  };

  explicit Stopper(Engine& engine) : engine_(engine), answered_(engine.loop()) {}

  /// Ends once the request is under way, or has been answered at once. The arguments and the result are as for
  /// `Engine::stop`. A request that fails later is reported by the next call for that container.
  Task<Result<bool>> stop(Spawn spawn, std::string id, StopTimeout timeout);

  /// The latest request for that container. Null if there is none, or it has failed.
  [[nodiscard]] const Stop* find(const std::string& id) const;
  /// Whether a listing that began at `time` can show the container as running although it is being stopped.
  [[nodiscard]] bool stopping(const std::string& id, Instant time) const;

  /// Ends when a request is answered.
  Task<> wait_for_answer();

  void forget(const std::string& id) { stops_.erase(id); }
  void forget_all() { stops_.clear(); }

 private:
  Task<> keep_open(std::string id, std::shared_ptr<Stop> stop, StopTimeout timeout,
                   std::shared_ptr<io::AsyncEvent> ended);

  Engine& engine_;
  std::map<std::string, std::shared_ptr<Stop>> stops_;
  std::size_t open_ = 0;
  io::AsyncEvent answered_;
};

}  // namespace lastcall::docker
