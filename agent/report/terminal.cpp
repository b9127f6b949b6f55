#include "lastcall/report/terminal.hpp"

#include "lastcall/io/text.hpp"

namespace lastcall::report {
namespace {

/// It counts bytes, so a line of non-ASCII text comes out too short, but never too long.
std::vector<std::string> wrap(std::string_view text, std::size_t width) {
  std::vector<std::string> lines;
  while (text.size() > width) {
    std::size_t cut = text.rfind(' ', width);
    if (cut == std::string_view::npos || cut == 0) {
      for (cut = width; cut > 1 && (static_cast<unsigned char>(text[cut]) & 0xc0U) == 0x80U;) --cut;
    }
    lines.emplace_back(text.substr(0, cut));
    text = io::trim(text.substr(cut));
  }
  lines.emplace_back(text);
  return lines;
}

}  // namespace

std::string Terminal::paint(Colour colour, std::string_view text) const {
  if (!use_colour_ || colour == Colour::plain || io::trim(text).empty()) return std::string{text};
  return fmt::format("\033[{}m{}\033[0m", static_cast<int>(colour), text);
}

std::string Terminal::row(std::string_view label, std::string_view text, Colour colour, Colour label_colour) const {
  std::string out;
  for (const std::string& line : wrap(io::printable(text), columns - std::min(label.size(), columns / 2))) {
    out += (out.empty() ? paint(label_colour, label) : std::string(label.size(), ' ')) + paint(colour, line) + "\n";
  }
  return out;
}

}  // namespace lastcall::report
