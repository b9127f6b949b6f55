#include "lastcall/daemon/hook_folder.hpp"

#include "lastcall/io/text.hpp"
#include "lastcall/io/trust.hpp"

namespace lastcall::daemon {
namespace {

using Refusal = core::Script::Refusal;

std::optional<Refusal> refusal_of(const io::Path& path, io::FileType type) {
  if (type != io::FileType::missing && type != io::FileType::executable)
    return Refusal{"skipped: not executable", "chmod +x " + io::shell_quote(path), core::Effect::noted};
  for (const io::Path& part : {path.parent_path(), path}) {
    if (const auto trusted = io::check_trust(part); !trusted)
      return Refusal{trusted.error().message, trusted.error().fix};
  }
  return std::nullopt;
}

std::vector<core::Script> unreadable_folder(const Failure& failure) { return {{"*", Refusal{failure.message}}}; }

}  // namespace

io::Path stage_folder(const io::Path& hooks_dir, core::Stage stage) { return hooks_dir / fmt::format("{}.d", stage); }

Result<std::vector<core::Script>> try_list_scripts(const io::Path& hooks_dir, core::Stage stage) {
  const io::Path folder = stage_folder(hooks_dir, stage);
  const auto names = io::list_folder(folder);
  std::vector<core::Script> scripts;
  if (failed_as(names, Cause::absent)) return scripts;
  if (failed_as(names, Cause::throttled)) return names.error();
  if (!names) return unreadable_folder(names.error());
  for (const std::string& name : *names) {
    const io::FileType type = io::file_type(folder / name);
    if (type != io::FileType::folder) scripts.push_back({name, refusal_of(folder / name, type)});
  }
  return scripts;
}

std::vector<core::Script> list_scripts(const io::Path& hooks_dir, core::Stage stage) {
  const auto scripts = try_list_scripts(hooks_dir, stage);
  return scripts ? *scripts : unreadable_folder(scripts.error());
}

}  // namespace lastcall::daemon
