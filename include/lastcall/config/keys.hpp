#pragma once

#include <functional>

#include "lastcall/config/config.hpp"
#include "lastcall/io/json.hpp"

// The one table of keys, which reading, printing and suggesting all go by.
namespace lastcall::config {

struct Key {
  std::string_view name;
  std::function<Result<>(Config&, const json::Value&)> set;
  std::function<json::Value(const Config&)> get;  ///< with secrets hidden
  /// Where the key is a table of the user's own names, each of which is set and skipped alone.
  std::function<Result<>(Config&, const std::string&, const json::Value&)> set_entry{};
};

const std::vector<Key>& keys();
const Key* find_key(std::string_view name);

/// The valid name that takes the fewest edits to reach.
std::string_view nearest(std::string_view name, const std::vector<std::string_view>& valid);

}  // namespace lastcall::config
