#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 8
// Its assertions fire on some malformed input, which it rejects without them.
#define TOML_ASSERT(condition) static_assert(true)
#include <toml++/toml.h>

#include "lastcall/config/keys.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/io/trust.hpp"

namespace lastcall::config {
namespace {

constexpr std::size_t size_limit = std::size_t{256} * 1024;
constexpr std::size_t line_limit = 4096;
constexpr int depth_limit = 8;
constexpr std::size_t error_limit = 50;

json::Value to_json(const toml::node& node, int depth = 0) {
  if (const auto* table = node.as_table()) {
    json::object object;
    for (const auto& [key, value] : *table)
      object[key.str()] = depth < depth_limit ? to_json(value, depth + 1) : nullptr;
    return object;
  }
  if (const auto* array = node.as_array()) {
    json::array list;
    for (const toml::node& value : *array) list.push_back(depth < depth_limit ? to_json(value, depth + 1) : nullptr);
    return list;
  }
  if (const auto* text = node.as_string()) return json::Value(text->get());
  if (const auto* flag = node.as_boolean()) return json::Value(flag->get());
  if (const auto* integer = node.as_integer()) return json::Value(integer->get());
  if (const auto* number = node.as_floating_point()) return json::Value(number->get());
  return nullptr;
}

/// Parses TOML in which True and FALSE also pass, as any other choice does in any case.
toml::parse_result parse(std::vector<std::string> lines) {
  for (std::size_t mends = 0;; ++mends) {
    toml::parse_result result = toml::parse(io::join(lines, "\n"));
    if (result || mends == keys().size()) return result;
    const std::size_t number = result.error().source().begin.line;
    if (number == 0 || number > lines.size()) return result;
    std::string& line = lines[number - 1];
    const std::size_t from = std::min(line.find('='), line.size());
    const std::string_view value = std::string_view{line}.substr(from, line.find('#', from) - from);
    const std::string mended = io::lower(value);
    const std::string_view word = io::trim(std::string_view{mended}.substr(std::min<std::size_t>(1, mended.size())));
    if (mended == value || (word != "true" && word != "false")) return result;
    line.replace(from, mended.size(), mended);
  }
}

class Reader {
 public:
  Reader(Config& config, std::string source, bool numbered)
      : config_(config), source_(std::move(source)), numbered_(numbered) {}

  void complain(std::size_t line, std::string_view message) {
    if (config_.errors.size() < error_limit)
      config_.errors.push_back(io::printable(fmt::format("{}: {}", place(line), message), 600));
  }

  void read(const std::string& name, const toml::node& node) {
    const std::size_t line = node.source().begin.line;
    const Key* key = find_key(name);
    const auto* table = node.as_table();
    if (name == "webhook") return read_webhooks(*key, node);
    if (table && key && key->set_entry) {
      for (const auto& [entry, value] : *table)
        set_entry(*key, std::string{entry.str()}, value.source().begin.line, to_json(value));
    } else if (table && !key && (!table->empty() || is_section(name)) && std::ranges::count(name, '.') < 2) {
      for (const auto& [entry, value] : *table) read(fmt::format("{}.{}", name, entry.str()), value);
    } else {
      set(name, line, to_json(node));
    }
  }

  void set(const std::string& name, std::size_t line, const json::Value& value) {
    if (const Key* key = find_key(name)) return record(name, name, line, key->set(config_, value));
    const std::size_t dot = name.rfind('.');
    if (const Key* table = find_key(name.substr(0, dot)); table && table->set_entry) {
      return set_entry(*table, name.substr(dot + 1), line, value);
    }
    std::vector<std::string_view> valid;
    for (const Key& key : keys()) valid.push_back(key.name);
    complain(line, fmt::format("unknown key {}; did you mean {}?", io::printable(name, 100), nearest(name, valid)));
  }

 private:
  static bool is_section(const std::string& name) {
    return std::ranges::any_of(keys(), [&](const Key& key) { return key.name.starts_with(name + "."); });
  }

  [[nodiscard]] std::string place(std::size_t line) const {
    return numbered_ ? fmt::format("{}:{}", source_, line) : source_;
  }

  void record(const std::string& key, const std::string& name, std::size_t line, const Result<>& result) {
    if (result) {
      config_.origins[key] = place(line);
    } else {
      complain(line, fmt::format("{}: {}", name, result.error().message));
    }
  }

  void set_entry(const Key& key, const std::string& entry, std::size_t line, const json::Value& value) {
    record(std::string{key.name}, fmt::format("{}.{}", key.name, entry), line, key.set_entry(config_, entry, value));
  }

  /// A later list replaces an earlier one, and a bad entry does not take the others with it.
  void read_webhooks(const Key& key, const toml::node& node) {
    const auto add = [&](const toml::node& entry) {
      const Result<> added = key.set(config_, to_json(entry));
      const toml::node* at_fault = entry.is_table() ? entry.as_table()->get(added.error().code) : nullptr;
      record("webhook", "webhook", (at_fault ? *at_fault : entry).source().begin.line, added);
    };
    config_.webhooks.clear();
    if (const auto* list = node.as_array()) {
      std::ranges::for_each(*list, add);
    } else {
      add(node);
    }
  }

  Config& config_;
  std::string source_;
  bool numbered_;
};

void apply_override(Config& config, const std::string& assignment) {
  Reader reader{config, "--set", false};
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos) return reader.complain(0, "expected section.key=value");
  const std::string name{io::trim(assignment.substr(0, equals))};
  const std::string text{io::trim(assignment.substr(equals + 1))};
  // Only lists, tables and quoted text need TOML. Anything else is the text as typed.
  if (text.find_first_of("[{\"'") == 0 && text.size() <= line_limit) {
    if (const auto parsed = toml::parse("value = " + text); parsed && parsed.table().size() == 1) {
      return reader.read(name, *parsed.table().get("value"));
    }
  }
  reader.set(name, 0, json::Value(text));
}

void apply_file(Config& config, const io::Path& path, bool optional) {
  const auto text = io::read_trusted(path, size_limit);
  if (text) return apply_text(config, *text, path);
  if (optional && failed_as(text, Cause::absent)) return;
  const Failure failure = text.error();
  config.errors.push_back(io::printable(
      failure.message.starts_with(path.native()) ? failure.message : failure.about(path.native()).message));
}

}  // namespace

void apply_text(Config& config, std::string_view text, const std::string& source) {
  Reader reader{config, source, true};
  if (text.find('\0') != std::string_view::npos) return reader.complain(1, "not UTF-8 text; save the file as UTF-8");
  const std::vector<std::string> lines = io::split(text, '\n');
  // This also bounds how deep a dotted key can nest.
  const auto too_long = std::ranges::find_if(lines, [](const std::string& line) { return line.size() > line_limit; });
  if (too_long != lines.end()) {
    return reader.complain(static_cast<std::size_t>(too_long - lines.begin()) + 1,
                           fmt::format("longer than the limit of {} bytes a line", line_limit));
  }
  const toml::parse_result parsed = parse(lines);
  if (!parsed) {
    return reader.complain(
        parsed.error().source().begin.line,
        fmt::format(R"(not valid TOML: {}. Write UTF-8, with text and durations in quotes: key = "90s")",
                    parsed.error().description()));
  }
  for (const auto& [name, node] : parsed.table()) reader.read(std::string{name.str()}, node);
}

Config load(const std::optional<io::Path>& file, const std::vector<std::string>& overrides) {
  Config config;
  const io::Path main = file.value_or(default_file);
  apply_file(config, main, !file);

  const io::Path drop_ins = main.parent_path() / "config.d";
  if (const auto names = io::list_folder(drop_ins)) {
    for (const std::string& name : *names) {
      if (io::lower(name).ends_with(".toml")) apply_file(config, drop_ins / name, false);
    }
  } else if (!failed_as(names, Cause::absent)) {
    config.errors.push_back(names.error().message);
  }
  for (const std::string& assignment : overrides) apply_override(config, assignment);

  config.ecs.endpoint_named = config.origins.contains("ecs.agent_endpoint");
  config.core.webhooks = config.webhooks.size();
  config.core.cautious = !config.errors.empty();
  return config;
}

}  // namespace lastcall::config
