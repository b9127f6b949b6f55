#pragma once

#include "lastcall/docker/engine.hpp"
#include "lastcall/workload/descriptor.hpp"

// Containers of Docker or Podman that no scheduler manages.
namespace lastcall::workload::containers {

inline constexpr const char* workload_name = "docker";
inline constexpr const char* socket_key = "docker.socket";

struct Settings {
  bool enabled = false;
  std::string socket;  ///< a path, or a unix:// address. Empty for Docker's, else Podman's

  [[nodiscard]] io::Path socket_path() const {
    constexpr std::string_view scheme = "unix://";
    return socket.starts_with(scheme) ? socket.substr(scheme.size()) : socket;
  }
};

Descriptor descriptor();

std::unique_ptr<Workload> make_workload(io::HttpClient& http, const Settings& settings);

/// What a drain would find in the engine now.
Task<Result<core::Preview>> preview(docker::Engine& engine);

/// A container's name in status and logs.
inline std::string title(const std::string& name) { return "container " + name; }

}  // namespace lastcall::workload::containers
