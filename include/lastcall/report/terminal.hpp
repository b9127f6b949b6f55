#pragma once

#include "lastcall/io/json.hpp"

// Text for people: 80 columns, and colour only where it is wanted.
namespace lastcall::report {

inline constexpr std::size_t columns = 80;

enum class Colour : std::uint8_t { plain = 0, bold = 1, dim = 2, red = 31, green = 32, yellow = 33 };

class Terminal {
 public:
  explicit Terminal(bool use_colour) : use_colour_(use_colour) {}

  [[nodiscard]] std::string paint(Colour colour, std::string_view text) const;

  /// `label`, then `text` wrapped to the right of it. It ends in a newline.
  [[nodiscard]] std::string row(std::string_view label, std::string_view text, Colour colour = Colour::plain,
                                Colour label_colour = Colour::dim) const;

 private:
  bool use_colour_;
};

}  // namespace lastcall::report
