#include "lastcall/cli/output.hpp"

#include <unistd.h>

#include "lastcall/io/log.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::cli {
namespace {

void put(std::FILE* stream, std::string_view text) {
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stream));
  static_cast<void>(std::fflush(stream));
}

}  // namespace

const report::Terminal& terminal() {
  static const report::Terminal out{log::wants_colour(STDOUT_FILENO)};
  return out;
}

void print(std::string_view text) { put(stdout, text); }

void print_json(const json::Value& value) { print(json::pretty(value) + "\n"); }

Exit print_error(std::string_view message, Exit exit) {
  put(stderr, fmt::format("lastcall: {}\n", io::printable(message)));
  return exit;
}

}  // namespace lastcall::cli
