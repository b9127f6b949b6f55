#pragma once

#include <any>
#include <filesystem>
#include <set>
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
  /// A report with all of its lists cut is smaller than this.
  static constexpr std::size_t min_size = 4096;

  Format format = Format::json;
  core::ReportFilter filter{};
  std::size_t max_size = 1'000'000;     ///< of a body, in bytes
  std::set<std::string> labels_used{};  ///< by the headers and the body

  // Secrets. The last two are templates.
  std::string url{};
  std::map<std::string, std::string> headers{};
  std::string body{};  ///< as JSON. Empty for the format's own

  bool operator==(const Webhook&) const = default;
};
constexpr auto names_of(Webhook::Format /*tag*/) { return names("json", "slack"); }

/// A `[hook.NAME]` table, merged from every file that has it.
struct HookTable {
  std::optional<core::Stage> stage{};
  core::HookOptions options{};
  std::string place{};  ///< where it was first set: "FILE:LINE"
  std::string error{};  ///< the first. Any error disables the hook
};

/// Where a configuration is read from.
struct Source {
  std::optional<std::filesystem::path> file{};  ///< none for the default
  std::vector<std::string> overrides{};         ///< each is "section.key=value"

  [[nodiscard]] std::filesystem::path folder() const { return file.value_or(default_file).parent_path(); }
  /// The service's variables. systemd reads it, at each start.
  [[nodiscard]] std::filesystem::path environment_file() const { return folder() / "environment"; }
};

struct Config {
  core::Settings core;

  std::filesystem::path state_dir = "/var/lib/lastcall";
  std::filesystem::path run_dir = "/run/lastcall";
  std::filesystem::path hooks_dir = "/etc/lastcall/hooks";
  std::vector<std::string> trusted_users;  ///< who else may own a scheduler's credentials
  std::map<std::string, std::string> hook_env;
  std::map<std::string, HookTable> hook_tables;
  Duration spot_interval = 500ms;

  std::vector<std::string> launch_units;
  bool launch_waits_for_cloud_init = true;

  log::Level log_level = log::Level::info;
  log::Format log_format = log::Format::automatic;
  std::optional<io::Address> metrics;
  std::vector<Webhook> webhooks;
  std::string event_bus;  ///< empty for none
  std::map<std::string, std::string> labels;

  /// Where each key that is not at its default was set: "FILE:LINE" or "--set".
  std::map<std::string, std::string> origins;
  /// What was skipped, each with the file, the line and the fix.
  std::vector<std::string> errors;
  /// Each list that a later file has replaced, so that entries of an earlier one are lost.
  std::vector<std::string> replaced_lists;

  std::optional<Source> source;              ///< none if it was not read from files, as in a drill
  std::vector<std::filesystem::path> files;  ///< those that were read
  std::size_t environment_hash = 0;          ///< of the environment file's text

  /// Each workload's own settings, by their type.
  std::map<std::type_index, std::any> sections;

  template <class Settings>
  [[nodiscard]] Settings section() const {
    const auto found = sections.find(typeid(Settings));
    return found == sections.end() ? Settings{} : std::any_cast<Settings>(found->second);
  }

  [[nodiscard]] std::filesystem::path control_socket() const { return state_dir / "control.sock"; }
  [[nodiscard]] std::filesystem::path status_file() const { return run_dir / "status.json"; }
  [[nodiscard]] std::filesystem::path hold_file() const { return run_dir / "hold"; }
};

}  // namespace lastcall::config
