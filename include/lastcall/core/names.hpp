#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace lastcall {

/// An enum gets public names from a `names_of(E)` beside it, which lists them in order.
template <class E>
concept Named = std::is_enum_v<E> && requires(E value) { names_of(value); };

template <class... Text>
constexpr auto names(Text... text) {
  return std::array{std::string_view{text}...};
}

template <Named E>
constexpr std::string_view name(E value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

template <Named E>
constexpr auto all_of() {
  std::array<E, names_of(E{}).size()> values{};
  std::ranges::generate(values, [next = 0]() mutable { return static_cast<E>(next++); });
  return values;
}

template <Named E>
constexpr std::optional<E> from_name(std::string_view text) {
  for (const E value : all_of<E>()) {
    if (name(value) == text) return value;
  }
  return std::nullopt;
}

}  // namespace lastcall

template <lastcall::Named E>
struct fmt::formatter<E> : formatter<std::string_view> {
  auto format(E value, format_context& context) const {
    return formatter<std::string_view>::format(lastcall::name(value), context);
  }
};
