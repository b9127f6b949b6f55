#pragma once

#include "lastcall/docker/container.hpp"
#include "lastcall/io/background.hpp"
#include "lastcall/io/files.hpp"
#include "lastcall/io/http.hpp"

namespace lastcall::docker {

/// The `code` of a Failure where the socket has never been there.
inline constexpr std::string_view no_socket = "no socket";

/// Whether a failure is the engine's own answer. It is then about one request, and the engine is up.
bool is_error_reply(const Failure& failure);

/// The time from a container's stop signal to SIGKILL.
struct StopTimeout {
  Duration length{};
  bool is_own = false;  ///< it is the container's own timeout, so the request need not give it
};

/// A client for Docker's API, which Podman serves too. A container that the engine does not know fails as `absent`.
class Engine {
 public:
  /// With an empty `socket`: Docker's, else Podman's.
  Engine(io::HttpClient& http, const io::Path& socket);

  /// Once found, it is kept: an engine that restarts removes its socket for a moment.
  Task<Result<io::Path>> socket();
  /// Empty until a call has found it.
  [[nodiscard]] const io::Path& known_socket() const { return socket_; }

  /// Podman leaves out a container that is being stopped, though it still runs.
  Task<Result<std::vector<Container>>> list_running();
  /// Every container that Compose has made, running or not.
  Task<Result<std::vector<Container>>> list_composed();
  Task<Result<Details>> inspect(std::string id);

  /// Ends once the container has stopped. False if it was not running.
  Task<Result<bool>> stop(std::string id, StopTimeout timeout);
  Task<Result<>> start(std::string id);

  [[nodiscard]] io::HttpClient& http() const { return http_; }
  [[nodiscard]] io::Loop& loop() const { return http_.loop(); }

 private:
  Task<Result<std::vector<Container>>> list(std::string query);
  Task<Result<io::Response>> send(std::string method, std::string path, Duration timeout);
  [[nodiscard]] io::Request request_for(const std::string& path, Duration timeout) const;
  [[nodiscard]] Result<io::Response> check(Result<io::Response> response) const;
  [[nodiscard]] Failure named(const Failure& failure) const;

  io::HttpClient& http_;
  io::FileCache<Result<io::Path>> search_;
  io::Path socket_;
};

}  // namespace lastcall::docker
