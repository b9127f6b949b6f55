#include "lastcall/config/hook_tables.hpp"

#include "lastcall/config/keys.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/io/users.hpp"

namespace lastcall::config {
namespace {

Result<> read_run(const json::Value& value, std::vector<std::string>& run) {
  const Result<> refusal =
      require(false, R"(an absolute path and its arguments, such as ["/opt/app/save", "--now"]; no shell is used)");
  if (value.is_string() && json::text(value).find(' ') != std::string::npos) return refusal;
  run.clear();
  for (const json::Value& word : as_list(value)) {
    if (!word.is_string() || !read(word, run.emplace_back())) return refusal;
  }
  return !run.empty() && run.front().starts_with('/') ? Result<>{success} : refusal;
}

Result<> read_user(const json::Value& value, std::string& user) {
  const bool valid = read(value, user) && io::made_of(user, "._-@$:") && !io::parse_integer(user) &&
                     (user.find(':') == std::string::npos || io::find_account(user));
  return require(valid, R"(a user's name, or UID:GID such as "1000:1000")");
}

Result<> read_timeout(const json::Value& value, std::optional<Duration>& timeout) {
  const Result<> done = read(value, timeout);
  return done ? require(timeout > Duration{}, "more than 0s") : done;
}

/// Takes one part of a dotted TOML key, and the dot after it.
std::string take_key_part(std::string_view& rest) {
  rest = io::trim(rest);
  const bool quoted = rest.starts_with('"') || rest.starts_with('\'');
  const std::size_t end = std::min(rest.size(), quoted ? rest.find(rest.front(), 1) : rest.find_first_of(".]= \t"));
  std::string part{rest.substr(0, end).substr(quoted ? 1 : 0)};
  rest = io::trim(rest.substr(std::min(rest.size(), end + (quoted ? 1 : 0))));
  if (rest.starts_with('.')) rest.remove_prefix(1);
  return part;
}

std::optional<std::string> contradiction_in(const HookTable& table) {
  if (!table.stage) return R"(it needs a stage, such as stage = "drain")";
  if (table.stage == core::Stage::launch && !table.options.notices.empty())
    return "a launch hook runs for no notice; remove `notices`";
  return std::nullopt;
}

}  // namespace

Result<> check_hook_name(std::string_view name) {
  constexpr std::size_t max_length = 255;
  return require(!name.empty() && name.find('/') == std::string_view::npos && io::printable(name, max_length) == name,
                 "a name that a file could have");
}

Result<> set_hook_field(HookTable& table, std::string_view field, const json::Value& value) {
  core::HookOptions& options = table.options;
  if (field == "stage") {
    core::Stage stage{};
    const Result<> done = read(value, stage);
    table.stage = done ? std::optional{stage} : std::nullopt;
    return done;
  }
  if (field == "run") return read_run(value, options.run);
  if (field == "user") return read_user(value, options.user);
  if (field == "timeout") return read_timeout(value, options.timeout);
  if (field == "notices") return read_choices(value, options.notices);
  if (field == "parallel") return read(value, options.parallel);
  return fail(Cause::invalid, "unknown key; {}",
              suggest(field, {"stage", "run", "user", "timeout", "notices", "parallel"}));
}

void disable_hook(Config& config, const std::string& name, const std::string& error) {
  if (!check_hook_name(name)) return;
  if (std::string& first = config.hook_tables[name].error; first.empty()) first = io::printable(error, 600);
}

std::vector<std::string> hooks_named_in(std::string_view text) {
  std::vector<std::string> names;
  bool in_hook_section = false;
  for (std::string& line : io::split(text, '\n')) {
    // What is left of a line in UTF-16, or after a byte order mark, is its ASCII.
    std::erase_if(line, [](unsigned char c) { return c == 0 || c > 0x7f; });
    std::string_view rest = io::trim(line);
    const bool header = rest.starts_with('[');
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of('[')));
    std::string name = take_key_part(rest);
    const bool about_hooks = io::lower(name) == "hook";
    if (about_hooks) name = take_key_part(rest);
    if (header) in_hook_section = about_hooks && name.empty();
    if ((about_hooks || in_hook_section) && !name.empty() && !name.starts_with('#')) names.push_back(std::move(name));
  }
  return names;
}

void check_hook_tables(Config& config) {
  for (auto& [name, table] : config.hook_tables) {
    if (!table.error.empty()) continue;
    const std::string subject = fmt::format("{}: hook.{}", table.place, name);
    if (const auto contradiction = contradiction_in(table)) {
      table.error = config.errors.emplace_back(io::printable(fmt::format("{}: {}", subject, *contradiction)));
    }
    if (table.options.user.empty()) continue;
    // This does not disable the hook for good, as user data may make the user later. Each run looks it up again.
    if (const auto account = io::find_account(table.options.user); !account)
      config.errors.push_back(io::printable(fmt::format("{}.user: {}", subject, account.error().message)));
  }
}

json::Value show_hook_tables(const Config& config) {
  json::object shown;
  for (const auto& [hook, table] : config.hook_tables) {
    const core::HookOptions& options = table.options;
    json::object fields{{"stage", show(table.stage)}};
    if (!options.run.empty()) fields["run"] = show(options.run);
    if (!options.user.empty()) fields["user"] = options.user;
    if (options.timeout) fields["timeout"] = show(options.timeout);
    if (!options.notices.empty()) fields["notices"] = show(options.notices);
    if (options.parallel) fields["parallel"] = true;
    if (!table.error.empty()) fields["disabled"] = true;
    shown[hook] = std::move(fields);
  }
  return shown;
}

}  // namespace lastcall::config
