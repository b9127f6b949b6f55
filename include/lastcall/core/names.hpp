#pragma once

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
  for (std::size_t index = 0; index < values.size(); ++index) values[index] = static_cast<E>(index);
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
