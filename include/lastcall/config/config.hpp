#pragma once

#include <any>
#include <filesystem>
#include <typeindex>

#include "lastcall/core/settings.hpp"
#include "lastcall/io/log_settings.hpp"
#include "lastcall/io/url.hpp"

namespace lastcall::config {

inline constexpr const char* default_file = "/etc/lastcall/config.toml";

enum class Enabled : std::uint8_t { automatic, yes, no };
constexpr auto names_of(Enabled /*tag*/) { return names("auto", "true", "false"); }

struct Webhook {
  enum class Format : std::uint8_t { json, slack };
  std::string url;  ///< a secret
  Format format = Format::json;
};
constexpr auto names_of(Webhook::Format /*tag*/) { return names("json", "slack"); }

struct Config {
  core::Settings core;

  std::filesystem::path state_dir = "/var/lib/lastcall";
  std::filesystem::path run_dir = "/run/lastcall";
  std::filesystem::path hooks_dir = "/etc/lastcall/hooks";
  std::map<std::string, std::string> hook_env;
  Duration spot_interval = 500ms;

  std::vector<std::string> launch_units;
  bool launch_waits_for_cloud_init = true;

  log::Level log_level = log::Level::info;
  log::Format log_format = log::Format::automatic;
  std::optional<io::Address> metrics;
  std::vector<Webhook> webhooks;

  /// Where each key that is not at its default was set: "FILE:LINE" or "--set".
  std::map<std::string, std::string> origins;
  /// What was skipped, each with the file, the line and the fix.
  std::vector<std::string> errors;

  /// Each workload's own settings, by their type.
  std::map<std::type_index, std::any> sections;

  template <class Settings>
  [[nodiscard]] Settings section() const {
    const auto found = sections.find(typeid(Settings));
    return found == sections.end() ? Settings{} : std::any_cast<Settings>(found->second);
  }

  [[nodiscard]] std::filesystem::path control_socket() const { return state_dir / "control.sock"; }
  [[nodiscard]] std::filesystem::path status_file() const { return run_dir / "status.json"; }
};

}  // namespace lastcall::config
