#pragma once

#include "lastcall/io/json.hpp"

namespace lastcall::aws {

/// An AWS reply as a JSON tree: an element is an object of its children, a list where they are all <member> or
/// <item>, or else its text. Nesting past 32 levels is refused.
Result<json::Value> parse_xml(std::string_view text);

}  // namespace lastcall::aws
