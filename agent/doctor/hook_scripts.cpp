// Finds hook scripts that would not run.
#include <sys/stat.h>

#include "lastcall/core/scripts.hpp"
#include "lastcall/daemon/hook_list.hpp"
#include "lastcall/doctor/doctor.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::doctor {
namespace {

using Fault = core::Script::Refusal;

Fault no_interpreter_line(const io::Path& path) {
  const std::string file = io::shell_quote(path);
  if (daemon::is_document(path)) return {"it is a document, but executable", "chmod -x " + file};
  // A shell runs such a file with sh, so that is how its author has tried it.
  const bool shell = !path.has_extension() || path.extension() == ".sh";
  return {"it names no interpreter in a #! line", shell ? "sed -i --follow-symlinks '1i #!/bin/sh' " + file : ""};
}

/// Why the kernel could not run it.
std::optional<Fault> exec_fault(const io::Path& path) {
  const std::string head = io::read_head(path);
  const std::string line = head.substr(0, head.find('\n'));
  const std::string file = io::shell_quote(path);
  if (line.starts_with("\177ELF")) return std::nullopt;
  if (daemon::is_document(path) && !line.starts_with("#!")) return no_interpreter_line(path);
  if (line.starts_with("\xef\xbb\xbf"))
    return Fault{"it starts with a byte order mark", R"(sed -i --follow-symlinks '1s/^\xef\xbb\xbf//' )" + file};
  if (line.ends_with('\r')) return Fault{"its lines end in CRLF", R"(sed -i --follow-symlinks 's/\r$//' )" + file};
  if (!line.starts_with("#!")) return no_interpreter_line(path);

  std::vector<std::string> words = io::split(io::printable(line.substr(2)), ' ');
  std::erase_if(words, [](const std::string& word) {
    return word.empty() || word.starts_with('-') || word.find('=') != std::string::npos;
  });
  std::string missing = words.empty() ? "(none)" : io::file_type(words[0]) != io::FileType::executable ? words[0] : "";
  if (missing.empty() && words[0].ends_with("/env") && words.size() > 1 &&
      !io::find_program(words[1], io::basic_environment()))
    missing = words[1];
  if (missing.empty()) return std::nullopt;
  return Fault{fmt::format("its interpreter, {}, is not installed", missing)};
}

/// By the modes of the program and the folders above it. A script must also be readable, as its interpreter opens it as
/// that user.
std::optional<Fault> access_fault(const io::Path& program, const io::Account& account) {
  if (account.uid == 0) return std::nullopt;
  std::error_code error;
  const io::Path whole = std::filesystem::canonical(program, error);
  io::Path path;
  for (const io::Path& part : whole) {
    struct stat info{};
    path /= part;
    if (stat(path.c_str(), &info) != 0) break;
    const bool in_group = std::ranges::count(account.groups, info.st_gid) > 0;
    const mode_t allowed = info.st_mode >> (info.st_uid == account.uid ? 6U : in_group ? 3U : 0U);
    const mode_t needed = path == whole && io::read_head(whole).starts_with("#!") ? S_IROTH | S_IXOTH : S_IXOTH;
    if ((allowed & needed) != needed)
      return Fault{fmt::format("the mode of {} keeps its user out, unless an ACL lets it in", path.native())};
  }
  return std::nullopt;
}

std::optional<Fault> fault_of(const io::Path& hooks_dir, core::Stage stage, const core::Script& script) {
  if (script.refusal) return script.refusal;
  const auto command = daemon::command_for(hooks_dir, stage, script.name, script.options);
  if (!command) return Fault{command.error().message, command.error().fix};
  if (io::file_type(command->program) != io::FileType::executable)
    return Fault{command->program.native() + " is not an executable file"};
  if (auto fault = command->account ? access_fault(command->program, *command->account) : std::nullopt) return fault;
  auto fault = exec_fault(command->program);
  if (fault && !script.options.run.empty()) fault->fix.clear();  // the program belongs to something else
  return fault;
}

Finding misplaced_finding(const daemon::MisplacedHook& hook) {
  Finding finding{"hooks", Grade::warn, hook.message(),
                  "# move each script to the folder of the stage in which it should run"};
  if (!hook.meant) return finding;
  const io::Path stage = daemon::stage_folder(hook.path.parent_path(), *hook.meant);
  if (const auto names = io::list_folder(stage); !names || names->empty())
    finding.fix = fmt::format("mv -T {} {}", io::shell_quote(hook.path), io::shell_quote(stage));
  return finding;
}

}  // namespace

Findings check_hooks(const config::Config& config) {
  const io::Path& hooks_dir = config.hooks_dir;
  Findings findings;
  int sound = 0;
  for (const core::Stage stage : all_of<core::Stage>()) {
    for (const core::Script& script : daemon::list_scripts(config, stage)) {
      const auto fault = fault_of(hooks_dir, stage, script);
      sound += fault ? 0 : 1;
      if (!fault) continue;
      findings.push_back({"hooks", fault->effect == core::Effect::noted ? Grade::warn : Grade::fail,
                          fmt::format("{} will not run: {}", core::script_name(stage, script.name), fault->cause),
                          fault->fix.empty() ? "# correct that, or remove the hook" : fault->fix});
    }
  }
  std::ranges::transform(daemon::find_misplaced_hooks(hooks_dir), std::back_inserter(findings), misplaced_finding);
  if (findings.empty())
    findings.push_back({"hooks", Grade::ok,
                        fmt::format("{} in {}{}", sound, hooks_dir.native(),
                                    config.hook_tables.empty() ? "" : " and the configuration")});
  return findings;
}

}  // namespace lastcall::doctor
