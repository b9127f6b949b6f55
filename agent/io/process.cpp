#include "lastcall/io/process.hpp"

#include "lastcall/io/text.hpp"

namespace lastcall::io {
namespace {

Task<> collect(Pipe& pipe, std::string& text, std::size_t limit) {
  for (;;) {
    const std::string_view chunk = co_await pipe.read();
    if (chunk.empty()) co_return;
    if (text.size() <= limit) text += chunk;
  }
}

}  // namespace

std::optional<Path> find_program(const std::string& name, const Environment& environment) {
  for (const std::string& folder : split(environment.at("PATH"), ':')) {
    const Path path = Path{folder} / name;
    if (path.is_absolute() && file_type(path) == FileType::executable) return path;
  }
  return std::nullopt;
}

Task<Result<std::string>> capture(Loop& loop, Command command, std::size_t limit) {
  Pipe out{loop};
  Pipe errors{loop};
  Process process{loop};
  if (const auto started = process.start(command, out, errors); !started) co_return started.error();

  std::string printed;
  std::string error_output;
  co_await all(collect(out, printed, limit), collect(errors, error_output, limit));
  if (const auto exit = co_await process.wait(); !exit) {
    co_return fail(Cause::transient, "{}{}", exit.error().message, prefixed(": ", printable(trim(error_output), 300)));
  }
  if (printed.size() > limit) co_return fail(Cause::invalid, "printed more than {} KiB", limit / 1024);
  co_return printed;
}

}  // namespace lastcall::io
