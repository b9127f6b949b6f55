#include <fcntl.h>
#include <unistd.h>

#include <thread>

#include "lastcall/cli/output.hpp"
#include "lastcall/history/output.hpp"
#include "lastcall/io/clock.hpp"
#include "lastcall/io/files.hpp"

namespace lastcall::cli {
namespace {

Result<> read_reports(const std::string& path, history::Episodes& episodes, history::Skipped& skipped) {
  const bool piped = path == "-";
  const std::string name = piped ? "standard input" : path;
  const io::Fd file{piped ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!file) return io::system_failure(name);

  const auto source = [&](std::span<char> buffer) -> Result<std::size_t> {
    const ssize_t count = read(file.get(), buffer.data(), buffer.size());
    if (count < 0) return io::system_failure(name);
    return static_cast<std::size_t>(count);
  };
  history::Reader reader{name, source, episodes, skipped};
  {
    // More would only wait for each other.
    constexpr unsigned max_threads = 4;
    std::vector<std::jthread> helpers(std::clamp(std::thread::hardware_concurrency(), 1U, max_threads) - 1);
    for (std::jthread& helper : helpers) helper = std::jthread{[&reader] { reader.work(); }};
    reader.work();
  }
  return reader.finish();
}

}  // namespace

Exit show_report(const Options& options) {
  if (options.files.empty() && isatty(STDIN_FILENO) == 1)
    return print_error("name a file of reports, or pipe them in; see lastcall report --help", Exit::usage);
  history::Episodes episodes;
  history::Skipped skipped;
  for (const std::string& path : options.files.empty() ? std::vector<std::string>{"-"} : options.files) {
    if (const auto done = read_reports(path, episodes, skipped); !done)
      return print_error(done.error().message, Exit::usage);
  }
  const WallTime since = options.since ? io::now().wall - *options.since : WallTime::min();
  const history::Summary summary = history::summarise(episodes, skipped, since);
  options.json ? print_json(history::to_json(summary)) : print(history::render(summary, terminal()));
  if (episodes.all.empty() && skipped.lines > 0) return print_error("no line is a report; " + skipped.first);
  return Exit::good;
}

}  // namespace lastcall::cli
