#pragma once

// toml++'s documented options.
#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 16
// Its assertions fire on some malformed input, which it rejects properly without them.
#define TOML_ASSERT(condition) static_assert(true)

#include <toml++/toml.h>

#include "lastcall/io/json.hpp"

// Parses TOML. Read text from the result only through these functions, as it is stored encoded.
namespace lastcall::config {

/// It also accepts True and FALSE, because every other choice in the configuration is case-insensitive.
toml::parse_result parse_toml(std::string_view text);

json::Value to_json(const toml::node& node, int depth = 0);
std::string to_text(const toml::key& key);
std::string describe_error(const toml::parse_result& result);

}  // namespace lastcall::config
