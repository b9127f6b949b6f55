#include "lastcall/io/log.hpp"

#include <poll.h>
#include <spdlog/async_logger.h>
#include <spdlog/details/null_mutex.h>
#include <spdlog/details/thread_pool.h>
#include <spdlog/sinks/base_sink.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "lastcall/io/clock.hpp"
#include "lastcall/io/json.hpp"
#include "lastcall/io/process.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::log {
namespace {

constexpr std::size_t queue_length = 512;
constexpr Duration exit_patience = 1s;

constexpr std::array spdlog_levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};

bool stderr_is_journal() {
  struct stat info{};
  return fstat(STDERR_FILENO, &info) == 0 &&
         io::environment("JOURNAL_STREAM") == fmt::format("{}:{}", info.st_dev, info.st_ino);
}

class Sink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  explicit Sink(Format format)
      : format_(format != Format::automatic ? format
                : stderr_is_journal()       ? Format::journal
                                            : Format::text),
        prioritise_(format_ == Format::journal || stderr_is_journal()),
        colour_(wants_colour(STDERR_FILENO)) {}

  /// From now on a reader that does not keep up loses the rest.
  void hurry() { deadline_ = io::now().mono + exit_patience; }

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    const std::string line = render(message);
    for (std::string_view rest = line; !rest.empty();) {
      pollfd out{STDERR_FILENO, POLLOUT, 0};
      const bool late = io::now().mono >= deadline_.load();
      if (poll(&out, 1, late ? 0 : 100) <= 0) {
        if (late) return;
        continue;
      }
      const ssize_t count = ::write(STDERR_FILENO, rest.data(), std::min<std::size_t>(rest.size(), PIPE_BUF));
      if (count <= 0) return;
      rest.remove_prefix(static_cast<std::size_t>(count));
    }
  }
  void flush_() override {}

  [[nodiscard]] std::string render(const spdlog::details::log_msg& message) const {
    static constexpr std::array priorities{"<7>", "<6>", "<4>", "<3>"};
    static constexpr std::array colours{2, 32, 33, 31};
    const auto index =
        static_cast<std::size_t>(std::ranges::find(spdlog_levels, message.level) - spdlog_levels.begin());
    const auto level = static_cast<Level>(index);
    const std::string_view text{message.payload.data(), message.payload.size()};
    const char* priority = prioritise_ ? priorities.at(index) : "";
    if (format_ == Format::journal) return fmt::format("{}{}\n", priority, text);

    const WallTime time = std::chrono::floor<Duration>(message.time);
    const std::string stamp =
        fmt::format("{}.{:03}Z", io::format_time(time, "%FT%T"), (time.time_since_epoch() % 1s).count());
    if (format_ == Format::json) {
      return priority + json::write({{"time", stamp}, {"level", name(level)}, {"message", text}}) + "\n";
    }
    if (colour_) return fmt::format("\033[2m{}\033[0m \033[{}m{:5}\033[0m {}\n", stamp, colours.at(index), level, text);
    return fmt::format("{}{} {:5} {}\n", priority, stamp, level, text);
  }

  Format format_;
  bool prioritise_;
  bool colour_;
  std::atomic<Instant> deadline_ = Instant::max();
};

struct Outlet {
  std::shared_ptr<Sink> sink;
  std::shared_ptr<spdlog::details::thread_pool> thread;
  std::shared_ptr<spdlog::async_logger> logger;
  std::function<void(Level, std::string_view)> diverted;
};

Outlet& outlet() {
  static Outlet only;
  return only;
}

}  // namespace

Session::Session(Level least, Format format) {
  const io::SignalsBlocked blocked;  // the thread inherits this, so signals go to the loop
  Outlet& out = outlet();
  out.sink = std::make_shared<Sink>(format);
  out.thread = std::make_shared<spdlog::details::thread_pool>(queue_length, 1);
  out.logger =
      std::make_shared<spdlog::async_logger>("", out.sink, out.thread, spdlog::async_overflow_policy::overrun_oldest);
  out.logger->set_level(spdlog_levels.at(static_cast<std::size_t>(least)));
}

Session::~Session() {
  outlet().sink->hurry();
  outlet() = {};
}

void divert(std::function<void(Level, std::string_view)> to) { outlet().diverted = std::move(to); }

void write(Level level, std::string_view text) {
  const Outlet& out = outlet();
  const auto severity = spdlog_levels.at(static_cast<std::size_t>(level));
  if (out.diverted) {
    out.diverted(level, io::printable(text));
  } else if (out.logger && out.logger->should_log(severity)) {
    const std::string line = io::printable(text);
    out.logger->log(severity, spdlog::string_view_t{line.data(), line.size()});
  }
}

bool congested() { return outlet().thread && outlet().thread->queue_size() > queue_length / 2; }

bool wants_colour(int fd) {
  return isatty(fd) == 1 && io::environment("NO_COLOR").empty() && io::environment("TERM") != "dumb";
}

}  // namespace lastcall::log
