#pragma once

#include <map>

#include "world/timeline.hpp"

namespace lastcall::sim {

inline constexpr const char* config_path = "/etc/lastcall/config.toml";
inline constexpr const char* state_path = "/var/lib/lastcall/journal.json";
inline constexpr const char* status_path = "/run/lastcall/status.json";
inline constexpr const char* hold_path = "/run/lastcall/hold";

/// The state folder and the run folder are each on a volume of their own.
enum class Volume : std::uint8_t { root, state, run };
constexpr auto names_of(Volume /*tag*/) { return names("root", "state", "run"); }

/// The host's files. A folder exists if a file is in it.
class Disk {
 public:
  struct File {
    std::string content;
    bool executable = false;
    Duration synced = long_ago;  ///< a power failure before this time empties it
  };

  /// What a function did to the disk. Its reads were answered at once, but its writes land only at `end`.
  struct Job {
    Duration began;
    Duration end;
    std::vector<std::pair<std::string, std::optional<File>>> writes;  ///< none removes the file
  };

  explicit Disk(Timeline& timeline) : timeline_(timeline) { stalled_until_.fill(long_ago); }

  void stall(Volume volume, Duration length);
  [[nodiscard]] Duration stalled_until(Volume volume) const {
    return stalled_until_.at(static_cast<std::size_t>(volume));
  }
  void lose_power();

  Job run(const std::function<void()>& work);
  void finish(const Job& job);

  // For the agent's file calls. Outside a job they block the caller, until `blocked_until`.
  const File* find(const std::string& path);
  std::vector<std::string> list(const std::string& folder);
  void write(const std::string& path, std::optional<File> file);

  std::map<std::string, File> files;
  Duration blocked_until = long_ago;
  std::function<void(const std::string& path, const Job&)> on_write;

 private:
  void touch(const std::string& path);

  Timeline& timeline_;
  std::array<Duration, 3> stalled_until_{};
  Job* job_ = nullptr;
};

}  // namespace lastcall::sim
