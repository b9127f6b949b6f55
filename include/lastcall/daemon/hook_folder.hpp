#pragma once

#include "lastcall/core/event.hpp"
#include "lastcall/io/files.hpp"

// Finds hook scripts. It reads the disk, so the agent calls it in the background.
namespace lastcall::daemon {

io::Path stage_folder(const io::Path& hooks_dir, core::Stage stage);

/// The scripts in a stage's folder, in order, each with the reason if it will not be run.
/// It fails only if the host is short of a resource, which may pass.
Result<std::vector<core::Script>> list_stage_folder(const io::Path& hooks_dir, core::Stage stage);

/// Something in the hooks folder that looks meant to run, but is in no stage's folder.
struct MisplacedHook {
  io::Path path;
  std::optional<core::Stage> meant;  ///< for a folder whose name is nearly a stage's
  std::string cause;

  [[nodiscard]] std::string message() const { return path.native() + " is ignored: " + cause; }
};

std::vector<MisplacedHook> find_misplaced_hooks(const io::Path& hooks_dir);

/// By its name, such as README.md.
bool is_document(const io::Path& path);

}  // namespace lastcall::daemon
