#include "lastcall/daemon/hook_folder.hpp"

#include "lastcall/config/spelling.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/io/trust.hpp"

namespace lastcall::daemon {
namespace {

using Refusal = core::Script::Refusal;

bool is_program(const io::Path& path) {
  const std::string head = io::read_head(path);
  return head.starts_with("#!") || head.starts_with("\xef\xbb\xbf#!") || head.starts_with("\177ELF");
}

std::optional<Refusal> refusal_of(const io::Path& path, io::FileType type) {
  if (type != io::FileType::missing && type != io::FileType::executable) {
    if (type == io::FileType::regular && is_program(path))
      return Refusal{"skipped: not executable", "chmod +x " + io::shell_quote(path), core::Effect::noted};
    return Refusal{"skipped: not executable, and it has no #! line", "", core::Effect::noted};
  }
  // Each folder is checked by itself first, so that the refusal can give the command that fixes it.
  const io::Path folder = path.parent_path();
  for (const io::Path& part : {folder, path}) {
    auto trusted = io::check_trust(part);
    if (trusted) continue;
    if (const auto outer = io::check_trust(folder.parent_path()); !outer) trusted = outer;
    return Refusal{trusted.error().message, trusted.error().fix};
  }
  return std::nullopt;
}

}  // namespace

io::Path stage_folder(const io::Path& hooks_dir, core::Stage stage) { return hooks_dir / fmt::format("{}.d", stage); }

Result<std::vector<core::Script>> list_stage_folder(const io::Path& hooks_dir, core::Stage stage) {
  const io::Path folder = stage_folder(hooks_dir, stage);
  const auto names = io::list_folder(folder);
  std::vector<core::Script> scripts;
  if (failed_as(names, Cause::absent)) return scripts;
  if (failed_as(names, Cause::throttled)) return names.error();
  if (!names) return std::vector<core::Script>{{"*", Refusal{names.error().message}}};
  for (const std::string& name : *names) {
    const io::FileType type = io::file_type(folder / name);
    if (type == io::FileType::folder || (type == io::FileType::regular && is_document(name))) continue;
    scripts.push_back({name, refusal_of(folder / name, type)});
  }
  return scripts;
}

bool is_document(const io::Path& path) {
  const std::string name = io::lower(path.filename().native());
  return name.starts_with("readme") || name.ends_with(".md") || name.ends_with(".txt");
}

std::vector<MisplacedHook> find_misplaced_hooks(const io::Path& hooks_dir) {
  std::vector<MisplacedHook> misplaced;
  const auto names = io::list_folder(hooks_dir);
  if (!names) return misplaced;
  constexpr auto stages = names_of(core::Stage{});
  for (const std::string& name : *names) {
    const io::Path path = hooks_dir / name;
    const io::FileType type = io::file_type(path);
    const std::string stem = name.ends_with(".d") ? name.substr(0, name.size() - 2) : name;
    if (type == io::FileType::folder) {
      if (name != stem && from_name<core::Stage>(stem)) continue;
      // A folder with any other name, such as lib, may hold what the scripts share.
      const auto near = config::nearest(stem, {stages.begin(), stages.end()});
      if (!near && name == stem) continue;
      misplaced.push_back({path, from_name<core::Stage>(near.value_or("")),
                           near ? fmt::format("it is no stage's folder; did you mean {}.d?", *near)
                                : fmt::format("it is no stage's folder; those are {}.d", fmt::join(stages, ".d, "))});
    } else if (!is_document(path) &&
               (type == io::FileType::executable || (type == io::FileType::regular && is_program(path)))) {
      misplaced.push_back({path, std::nullopt, "it is in no stage's folder, such as drain.d"});
    }
  }
  return misplaced;
}

}  // namespace lastcall::daemon
