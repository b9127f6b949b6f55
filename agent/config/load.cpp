#include "lastcall/config/load.hpp"

#include "lastcall/config/hook_tables.hpp"
#include "lastcall/config/receivers.hpp"
#include "lastcall/config/toml.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/io/trust.hpp"

namespace lastcall::config {
namespace {

constexpr std::size_t size_limit = std::size_t{256} * 1024;
constexpr std::size_t line_limit = 4096;
constexpr std::size_t error_limit = 50;

class Reader {
 public:
  Reader(const Keys& keys, Config& config, std::string source, bool numbered)
      : keys_(keys), config_(config), source_(std::move(source)), numbered_(numbered) {}

  void add_error(std::size_t line, std::string_view message) {
    if (config_.errors.size() < error_limit)
      config_.errors.push_back(io::printable(fmt::format("{}: {}", place(line), message), 600));
  }

  void read(const std::string& name, const toml::node& node) {
    const std::size_t line = node.source().begin.line;
    const Key* key = find_key(keys_, name);
    const auto* table = node.as_table();
    if (name == "webhook") return read_webhooks(*key, node);
    if (name == "hook" && table) {
      for (const auto& [hook, fields] : *table) read_hook(to_text(hook), fields);
      return;
    }
    // [[hook]] is a mistake. Its hooks are disabled here, and `set` below reports the error.
    if (name == "hook" && node.is_array()) {
      const json::Value list = to_json(node);
      for (const json::Value& entry : json::list(list))
        disable_hook(config_, json::text(entry, "/name"), place(line) + ": write [hook.NAME], and not [[hook]]");
    }
    if (name.starts_with("hook.") && table) return read_hook(name.substr(name.find('.') + 1), node);
    if (table && key && key->set_entry) {
      for (const auto& [entry, value] : *table)
        set_entry(*key, to_text(entry), value.source().begin.line, to_json(value));
    } else if (table && !key && (!table->empty() || is_section(name)) && std::ranges::count(name, '.') < 2) {
      for (const auto& [entry, value] : *table) read(fmt::format("{}.{}", name, to_text(entry)), value);
    } else {
      set(name, line, to_json(node));
    }
  }

  void set(const std::string& name, std::size_t line, const json::Value& value) {
    if (const Key* key = find_key(keys_, name)) {
      const json::Value before = key->get(config_);
      const Result<> result = key->set(config_, value);
      const json::Value after = key->get(config_);
      const auto kept = [&](const json::Value& entry) { return std::ranges::count(json::list(after), entry) > 0; };
      if (!std::ranges::all_of(json::list(before), kept)) note_replaced(name, line, origin_of(name));
      return record(name, name, line, result);
    }
    const std::size_t dot = name.rfind('.');
    const std::size_t first_dot = name.find('.');
    const std::string middle = dot == first_dot ? "" : name.substr(first_dot + 1, dot - first_dot - 1);
    if (name.starts_with("hook.") && !middle.empty()) return set_hook_field(middle, name.substr(dot + 1), line, value);
    if (const Key* table = find_key(keys_, name.substr(0, dot)); table && table->set_entry) {
      return set_entry(*table, name.substr(dot + 1), line, value);
    }
    // [hooks.save] is a likely typo for [hook.save].
    if (!middle.empty() && nearest(name.substr(0, first_dot), {"hook"})) {
      const std::string meant = value.is_object() ? name.substr(first_dot + 1) : middle;
      return add_hook_error(meant, line, fmt::format(R"(unknown key {}; did you mean [hook."{}"]?)", name, meant));
    }
    if (config_.errors.size() >= error_limit) return;  // finding the nearest key is slow
    add_error(line, fmt::format("unknown key {}; {}", io::printable(name, 100), advice_for(keys_, name)));
  }

 private:
  [[nodiscard]] bool is_section(const std::string& name) const {
    return std::ranges::any_of(keys_, [&](const Key& key) { return key.name.starts_with(name + "."); });
  }

  [[nodiscard]] std::string place(std::size_t line) const {
    return numbered_ ? fmt::format("{}:{}", source_, line) : source_;
  }

  [[nodiscard]] std::string origin_of(const std::string& key) const {
    return config_.origins.contains(key) ? config_.origins.at(key) : "";
  }

  void note_replaced(const std::string& key, std::size_t line, const std::string& earlier) {
    if (!numbered_ || earlier.empty()) return;  // --set is meant to replace, and so is a file over the default
    config_.replaced_lists.push_back(io::printable(
        fmt::format("{}: {} replaces the list at {}, as lists do not merge; put all of its entries in the later file",
                    place(line), key, earlier)));
  }

  void record(const std::string& key, const std::string& name, std::size_t line, const Result<>& result) {
    if (result) {
      config_.origins[key] = place(line);
    } else {
      add_error(line, fmt::format("{}: {}", name, result.error().message));
    }
  }

  void set_entry(const Key& key, const std::string& entry, std::size_t line, const json::Value& value) {
    record(std::string{key.name}, fmt::format("{}.{}", key.name, entry), line, key.set_entry(config_, entry, value));
  }

  void add_hook_error(const std::string& hook, std::size_t line, std::string_view message) {
    add_error(line, message);
    disable_hook(config_, hook, fmt::format("{}: {}", place(line), message));
  }

  /// Null if the name is bad.
  HookTable* hook_table(const std::string& hook, std::size_t line) {
    const Result<> checked = check_hook_name(hook);
    record("hook", "hook." + hook, line, checked);
    if (!checked) return nullptr;
    HookTable& table = config_.hook_tables[hook];
    if (table.place.empty()) table.place = place(line);
    return &table;
  }

  void set_hook_field(const std::string& hook, const std::string& field, std::size_t line, const json::Value& value) {
    HookTable* table = hook_table(hook, line);
    if (!table) return;
    if (const Result<> done = config::set_hook_field(*table, field, value); !done)
      add_hook_error(hook, line, fmt::format("hook.{}.{}: {}", hook, field, done.error().message));
  }

  void read_hook(const std::string& hook, const toml::node& node) {
    const std::size_t line = node.source().begin.line;
    if (!hook_table(hook, line)) return;
    if (!node.is_table())
      return add_hook_error(hook, line, fmt::format("hook.{0}: expected a table, [hook.{0}]", hook));
    for (const auto& [field, value] : *node.as_table()) {
      // Without quotes, [hook.save.sh] is a table `sh` inside the hook `save`.
      if (const std::string meant = fmt::format("{}.{}", hook, to_text(field)); value.is_table())
        add_hook_error(meant, line, fmt::format(R"(hook.{0}: a name with a dot needs quotes, [hook."{0}"])", meant));
      set_hook_field(hook, to_text(field), value.source().begin.line, to_json(value));
    }
  }

  /// A later list replaces an earlier one. A bad entry is skipped alone.
  void read_webhooks(const Key& key, const toml::node& node) {
    const auto add = [&](const toml::node& entry) {
      const Result<> added = key.set(config_, to_json(entry));
      const toml::node* at_fault = !added && entry.is_table() ? entry.as_table()->get(added.error().code) : nullptr;
      record("webhook", "webhook", (at_fault ? *at_fault : entry).source().begin.line, added);
    };
    const std::vector<Webhook> before = std::exchange(config_.webhooks, {});
    const std::string earlier = origin_of("webhook");
    if (const auto* list = node.as_array()) {
      std::ranges::for_each(*list, add);
    } else {
      add(node);
    }
    const auto kept = [&](const Webhook& webhook) { return std::ranges::count(config_.webhooks, webhook) > 0; };
    if (!std::ranges::all_of(before, kept)) note_replaced("webhook", node.source().begin.line, earlier);
  }

  const Keys& keys_;
  Config& config_;
  std::string source_;
  bool numbered_;
};

void apply_override(const Keys& keys, Config& config, const std::string& assignment) {
  Reader reader{keys, config, "--set", false};
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos) return reader.add_error(0, "expected section.key=value");
  const std::string name{io::trim(assignment.substr(0, equals))};
  const std::string text{io::trim(assignment.substr(equals + 1))};
  // Only lists, tables and quoted text need TOML. Anything else is the text as typed.
  if (text.find_first_of("[{\"'") == 0 && text.size() <= line_limit) {
    if (const auto parsed = parse_toml("value = " + text); parsed && parsed.table().size() == 1) {
      return reader.read(name, *parsed.table().get("value"));
    }
  }
  reader.set(name, 0, json::Value(text));
}

void disable_hooks_in(Config& config, std::string_view skipped_text, const std::string& source) {
  for (const std::string& hook : hooks_named_in(skipped_text))
    disable_hook(config, hook, source + " has its table, and was skipped");
}

void apply_file(const Keys& keys, Config& config, const io::Path& path, bool optional) {
  const auto text = io::read_trusted(path, size_limit);
  if (text) {
    config.files.push_back(path);
    return apply_text(keys, config, *text, path);
  }
  if (optional && failed_as(text, Cause::absent)) return;
  // A trust error can name a parent folder instead of the file.
  const Failure failure =
      text.error().message.starts_with(path.native()) ? text.error() : text.error().about(path.native());
  config.errors.push_back(io::printable(failure.message));
  if (const auto untrusted = io::read_file(path, size_limit)) disable_hooks_in(config, *untrusted, path);
}

/// False if the text is skipped as a whole.
bool read_text(Reader& reader, std::string_view text) {
  const auto refuse = [&](std::size_t line, std::string_view message) {
    reader.add_error(line, message);
    return false;
  };
  if (text.find('\0') != std::string_view::npos) return refuse(1, "not UTF-8 text; save the file as UTF-8");
  const std::vector<std::string> lines = io::split(text, '\n');
  // This also bounds how deep a dotted key can nest.
  const auto too_long = std::ranges::find_if(lines, [](const std::string& line) { return line.size() > line_limit; });
  if (too_long != lines.end()) {
    return refuse(static_cast<std::size_t>(too_long - lines.begin()) + 1,
                  fmt::format("longer than the limit of {} bytes a line", line_limit));
  }
  const toml::parse_result parsed = parse_toml(text);
  if (!parsed) {
    return refuse(parsed.error().source().begin.line,
                  fmt::format(R"(not valid TOML: {}. Write UTF-8, with text and durations in quotes: key = "90s")",
                              describe_error(parsed)));
  }
  for (const auto& [name, node] : parsed.table()) reader.read(to_text(name), node);
  return true;
}

}  // namespace

void apply_text(const Keys& keys, Config& config, std::string_view text, const std::string& source) {
  Reader reader{keys, config, source, true};
  if (!read_text(reader, text)) disable_hooks_in(config, text, source);
}

std::vector<std::string> changed_keys(const Keys& keys, const Config& before, const Config& after) {
  std::vector<std::string> changed;
  for (const Key& key : keys) {
    const bool secret_changed = key.name == "webhook" && before.webhooks != after.webhooks;
    // Setting a key to its default can matter too: it may show that the host has the workload.
    const std::string name{key.name};
    const bool added_or_removed = before.origins.contains(name) != after.origins.contains(name);
    if (secret_changed || added_or_removed || key.get(before) != key.get(after)) changed.push_back(name);
  }
  return changed;
}

std::vector<std::string> needs_restart(const Config& running, const Config& next) {
  std::vector<std::string> changed;
  if (next.state_dir != running.state_dir) changed.emplace_back("agent.state_dir");
  if (next.run_dir != running.run_dir) changed.emplace_back("agent.run_dir");
  if (next.environment_hash != running.environment_hash) changed.push_back(running.source.value().environment_file());
  return changed;
}

Config from_overrides(const Keys& keys, const std::vector<std::string>& overrides) {
  Config config;
  for (const std::string& assignment : overrides) apply_override(keys, config, assignment);
  check_hook_tables(config);
  return config;
}

Config load(const Keys& keys, const Source& source) {
  Config config{.source = source};
  if (const auto text = io::read_file(source.environment_file(), size_limit))
    config.environment_hash = std::hash<std::string>{}(*text);
  apply_file(keys, config, source.file.value_or(default_file), !source.file);

  const io::Path drop_ins = source.folder() / "config.d";
  if (const auto names = io::list_folder(drop_ins)) {
    for (const std::string& name : *names) {
      if (io::lower(name).ends_with(".toml")) apply_file(keys, config, drop_ins / name, false);
    }
  } else if (!failed_as(names, Cause::absent)) {
    config.errors.push_back(names.error().message);
  }
  for (const std::string& assignment : source.overrides) apply_override(keys, config, assignment);
  check_hook_tables(config);
  config.core.config_degraded = !config.errors.empty();
  finish_receivers(config);  // a label that is missing leaves no doubt about how to drain
  return config;
}

}  // namespace lastcall::config
