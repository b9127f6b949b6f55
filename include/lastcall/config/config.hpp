#pragma once

#include "lastcall/core/settings.hpp"
#include "lastcall/io/files.hpp"
#include "lastcall/io/http_server.hpp"
#include "lastcall/io/log.hpp"

namespace lastcall::config {

inline constexpr const char* default_file = "/etc/lastcall/config.toml";

enum class Enabled : std::uint8_t { automatic, yes, no };
constexpr auto names_of(Enabled /*tag*/) { return names("auto", "true", "false"); }

struct Kubernetes {
  Enabled enabled = Enabled::automatic;
  io::Path kubeconfig;
  std::string node;
  bool force = true;
  bool daemonsets = false;
  bool taint = false;
  Duration eviction_delay{};
};

struct Ecs {
  static constexpr const char* default_endpoint = "http://127.0.0.1:51678";
  Enabled enabled = Enabled::automatic;
  std::string agent_endpoint = default_endpoint;
  bool endpoint_named = false;
  Duration stop_timeout = 30s;
};

struct LoadBalancer {
  Enabled enabled = Enabled::automatic;
  std::vector<std::string> target_groups;
};

struct Webhook {
  enum class Format : std::uint8_t { json, slack };
  std::string url;  ///< a secret
  Format format = Format::json;
};
constexpr auto names_of(Webhook::Format /*tag*/) { return names("json", "slack"); }

struct Config {
  core::Settings core;

  io::Path state_dir = "/var/lib/lastcall";
  io::Path run_dir = "/run/lastcall";
  io::Path hooks_dir = "/etc/lastcall/hooks";
  std::map<std::string, std::string> hook_env;
  Duration spot_interval = 500ms;

  Kubernetes kubernetes;
  Ecs ecs;
  LoadBalancer load_balancer;
  std::vector<std::string> units;
  std::vector<std::string> launch_units;

  log::Level log_level = log::Level::info;
  log::Format log_format = log::Format::automatic;
  std::optional<io::Address> metrics;
  std::vector<Webhook> webhooks;

  /// Where each key that is not at its default was set: "FILE:LINE" or "--set".
  std::map<std::string, std::string> origins;
  /// What was skipped, each with its place and its mend.
  std::vector<std::string> errors;

  [[nodiscard]] io::Path control_socket() const { return state_dir / "control.sock"; }
  [[nodiscard]] io::Path status_file() const { return run_dir / "status.json"; }
};

/// Defaults, then the file, then config.d/*.toml beside it, then each "section.key=value".
/// It always gives a configuration: whatever is wrong is skipped and named in `errors`.
Config load(const std::optional<io::Path>& file, const std::vector<std::string>& overrides);

/// Lays one file's text over `config`.
void apply_text(Config& config, std::string_view text, const std::string& source);

/// "500ms", "90s", "1h30m"; a bare number is seconds.
Result<Duration> parse_duration(std::string_view text);

}  // namespace lastcall::config
