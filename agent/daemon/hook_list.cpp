#include "lastcall/daemon/hook_list.hpp"

#include "lastcall/config/spelling.hpp"
#include "lastcall/io/trust.hpp"

namespace lastcall::daemon {
namespace {

using core::Script;
using Refusal = Script::Refusal;

/// Whether it gives options to a script that is not where it says.
bool misses_its_script(const io::Path& hooks_dir, const std::string& name, const config::HookTable& table) {
  return table.options.run.empty() && (!table.stage || !io::exists(stage_folder(hooks_dir, *table.stage) / name));
}

/// With a typo in a table's stage or name, its script would run as root, and with none of its options.
bool seems_meant_for(const config::Config& config, const std::string& name, core::Stage stage, const Script& script) {
  if (script.name == name) return true;
  const config::HookTable& table = config.hook_tables.at(name);
  if (table.options.user.empty() || table.stage.value_or(stage) != stage || config.hook_tables.contains(script.name))
    return false;
  return script.name.find(name) != std::string::npos || config::nearest(name, {script.name});
}

Refusal refusal_by(const std::string& name, const config::HookTable& table) {
  if (!table.error.empty()) return {"disabled: " + table.error};
  return {fmt::format("disabled: {}: hook.{} seems meant for it; correct its name or stage", table.place, name)};
}

void apply_table(const io::Path& hooks_dir, const std::string& name, const config::HookTable& table,
                 std::vector<Script>& scripts) {
  const core::Stage stage = table.stage.value();
  const auto found = std::ranges::find(scripts, name, &Script::name);
  const bool has_file = found != scripts.end();
  Script& script = has_file ? *found : scripts.emplace_back(Script{name});
  if (!table.error.empty()) {
    script.refusal = refusal_by(name, table);
    return;
  }
  script.options = table.options;
  const io::Path file = stage_folder(hooks_dir, stage) / name;
  if (has_file && !table.options.run.empty()) {
    script.refusal = Refusal{fmt::format("its table has `run`, but there is also {}; rename one", file.native())};
  } else if (!has_file && table.options.run.empty()) {
    script.refusal =
        Refusal{fmt::format("its table has no `run`, and there is no {}", file.native()), "", core::Effect::noted};
  } else if (const auto command = command_for(hooks_dir, stage, name, table.options); !command && !script.refusal) {
    script.refusal = Refusal{command.error().message, command.error().fix};
  }
}

}  // namespace

Result<std::vector<Script>> try_list_scripts(const config::Config& config, core::Stage stage) {
  auto scripts = list_stage_folder(config.hooks_dir, stage);
  if (!scripts) return scripts;
  for (const auto& [name, table] : config.hook_tables) {
    if (!misses_its_script(config.hooks_dir, name, table)) continue;
    for (Script& script : *scripts) {
      if (seems_meant_for(config, name, stage, script)) script.refusal = refusal_by(name, table);
    }
  }
  for (const auto& [name, table] : config.hook_tables) {
    if (table.stage == stage) apply_table(config.hooks_dir, name, table, *scripts);
  }
  std::ranges::sort(*scripts, {}, &Script::name);
  return scripts;
}

std::vector<Script> list_scripts(const config::Config& config, core::Stage stage) {
  const auto scripts = try_list_scripts(config, stage);
  return scripts ? *scripts : std::vector<Script>{{"*", Refusal{scripts.error().message}}};
}

Result<io::Command> command_for(const io::Path& hooks_dir, core::Stage stage, const std::string& name,
                                const core::HookOptions& options) {
  io::Command command{stage_folder(hooks_dir, stage) / name};
  if (!options.user.empty()) {
    auto account = io::find_account(options.user);
    if (!account) return account.error();
    command.account = std::move(*account);
  }
  std::vector<uid_t> also_trusted;
  if (!options.run.empty()) {
    command.program = options.run.front();
    command.arguments.assign(options.run.begin() + 1, options.run.end());
    if (command.account) also_trusted.push_back(command.account->uid);
  }
  auto trusted = io::check_trust(command.program, also_trusted);
  if (trusted) return command;
  Failure failure = trusted.error();
  if (!options.run.empty()) failure.fix.clear();  // the program belongs to something else
  return failure;
}

}  // namespace lastcall::daemon
