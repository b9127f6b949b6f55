#pragma once

#include <functional>

#include "lastcall/config/spelling.hpp"
#include "lastcall/config/values.hpp"

// The table of keys, which drives reading, printing and spelling suggestions.
namespace lastcall::config {

struct Key {
  std::string_view name;
  std::function<Result<>(Config&, const json::Value&)> set;
  std::function<json::Value(const Config&)> get;  ///< with secrets hidden
  /// Set if the key is a table whose entries the user names. A bad entry is skipped alone.
  std::function<Result<>(Config&, const std::string&, const json::Value&)> set_entry{};
};

using Keys = std::vector<Key>;

/// The agent's own keys, together with those of the workloads.
Keys all_keys(const Keys& workload_keys);

const Key* find_key(const Keys& keys, std::string_view name);

/// What to tell the user about a key that does not exist.
std::string advice_for(const Keys& keys, std::string_view name);

/// A key for one member of a workload's settings. `check` can refuse a value that has the right type.
template <class Settings, class Value>
Key section_key(std::string_view name, Value Settings::* member, Result<> (*check)(const Value&) = nullptr) {
  const auto set = [member, check](Config& config, const json::Value& value) -> Result<> {
    auto settings = config.section<Settings>();
    Result<> result = read(value, settings.*member);
    if (result && check) result = check(settings.*member);
    if (result) config.sections[typeid(Settings)] = std::move(settings);
    return result;
  };
  return {name, set, [member](const Config& config) { return show(config.section<Settings>().*member); }};
}

/// For checks: fails with "expected `what`" unless `condition` is true.
Result<> require(bool condition, std::string_view what);

Result<> check_unit_names(const std::vector<std::string>& units);

}  // namespace lastcall::config
