#pragma once

#include <fmt/format.h>

#include "lastcall/core/names.hpp"

/// Formats an enum by its public name.
template <lastcall::Named E>
struct fmt::formatter<E> : formatter<std::string_view> {
  auto format(E value, format_context& context) const {
    return formatter<std::string_view>::format(lastcall::name(value), context);
  }
};
