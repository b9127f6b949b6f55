#include "lastcall/io/log.hpp"

#include <poll.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <thread>

#include "lastcall/io/dates.hpp"
#include "lastcall/io/json.hpp"
#include "lastcall/io/process.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/os/signals.hpp"

namespace lastcall::log {
namespace {

/// Enough for the burst at the start of a drain. With the longest lines it holds 2 MiB.
constexpr std::size_t max_queued_lines = 512;

/// How long a stuck reader can delay the agent's exit.
constexpr Duration exit_timeout = 1s;

bool stderr_is_systemd_journal() {
  struct stat info{};
  return fstat(STDERR_FILENO, &info) == 0 &&
         io::environment("JOURNAL_STREAM") == fmt::format("{}:{}", info.st_dev, info.st_ino);
}

struct Line {
  WallTime time;
  Level level;
  std::string text;
  std::string episode;
  std::string notice;
  std::string item;
};

std::string as_json(const std::string& stamp, const Line& line) {
  json::object fields{{"time", stamp}, {"level", name(line.level)}, {"message", line.text}};
  if (!line.episode.empty()) fields["episode"] = line.episode;
  if (!line.notice.empty()) fields["notice"] = line.notice;
  if (!line.item.empty()) fields["item"] = line.item;
  return json::write(fields);
}

class Formatter {
 public:
  explicit Formatter(Format format)
      : format_(format != Format::automatic   ? format
                : stderr_is_systemd_journal() ? Format::journal
                                              : Format::text),
        with_priority_(format_ == Format::journal || stderr_is_systemd_journal()),
        with_colour_(wants_colour(STDERR_FILENO)) {}

  [[nodiscard]] std::string render(const Line& line) const {
    static constexpr std::array priorities{"<7>", "<6>", "<4>", "<3>"};
    static constexpr std::array colours{2, 32, 33, 31};
    const auto& [time, level, text, episode, notice, item] = line;
    const auto index = static_cast<std::size_t>(level);
    const char* priority = with_priority_ ? priorities.at(index) : "";
    if (format_ == Format::journal) return fmt::format("{}{}\n", priority, text);

    const std::string stamp =
        fmt::format("{}.{:03}Z", io::format_time(time, "%FT%T"), (time.time_since_epoch() % 1s).count());
    if (format_ == Format::json) return priority + as_json(stamp, line) + "\n";
    if (with_colour_)
      return fmt::format("\033[2m{}\033[0m \033[{}m{:5}\033[0m {}\n", stamp, colours.at(index), level, text);
    return fmt::format("{}{} {:5} {}\n", priority, stamp, level, text);
  }

 private:
  Format format_;
  bool with_priority_;
  bool with_colour_;
};

/// A queue of lines, and the thread that writes them to standard error.
class Writer {
 public:
  Writer(Level min_level, Format format) : min_level_(min_level), formatter_(format) {}
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() { give_up_at_ = io::now().mono + exit_timeout; }

  void set_episode(std::string_view episode, std::string_view notice) {
    const std::scoped_lock lock{mutex_};
    episode_ = episode;
    notice_ = notice;
  }

  void add(Level level, std::string_view text, std::string_view item) {
    if (level < min_level_) return;
    {
      const std::scoped_lock lock{mutex_};
      if (queue_.size() == max_queued_lines) queue_.pop_front();
      queue_.push_back({io::now().wall, level, io::printable(text), episode_, notice_, io::printable(item, 1024)});
    }
    queued_.notify_one();
  }

  void configure(Level min_level, Format format) {
    min_level_ = min_level;
    const std::scoped_lock lock{mutex_};
    formatter_ = Formatter{format};
  }

  bool half_full() {
    const std::scoped_lock lock{mutex_};
    return queue_.size() > max_queued_lines / 2;
  }

 private:
  void run(const std::stop_token& stop) {
    const sched_param no_priority{};
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &no_priority);  // so that a new line does not preempt the loop
    std::unique_lock lock{mutex_};
    while (queued_.wait(lock, stop, [this] { return !queue_.empty(); })) {
      const Line line = std::move(queue_.front());
      queue_.pop_front();
      const Formatter formatter = formatter_;
      lock.unlock();
      put(formatter.render(line));
      lock.lock();
    }
  }

  /// It writes only what the reader has room for, so that it can give up at exit.
  void put(std::string_view text) const {
    constexpr int poll_milliseconds = 100;
    while (!text.empty()) {
      pollfd out{STDERR_FILENO, POLLOUT, 0};
      const bool late = io::now().mono >= give_up_at_.load();
      if (poll(&out, 1, late ? 0 : poll_milliseconds) <= 0) {
        if (late) return;
        continue;
      }
      const ssize_t count = ::write(STDERR_FILENO, text.data(), std::min<std::size_t>(text.size(), PIPE_BUF));
      if (count <= 0) return;
      text.remove_prefix(static_cast<std::size_t>(count));
    }
  }

  Level min_level_;
  Formatter formatter_;
  std::string episode_;
  std::string notice_;
  std::mutex mutex_;
  std::condition_variable_any queued_;
  std::deque<Line> queue_;
  std::atomic<Instant> give_up_at_ = Instant::max();
  std::jthread thread_{[this](const std::stop_token& stop) { run(stop); }};  ///< last, so that it is joined first
};

struct Destination {
  std::optional<Writer> writer;
  std::function<void(Level, std::string_view)> redirect;
};

Destination& destination() {
  static Destination only;
  return only;
}

}  // namespace

Session::Session(Level min_level, Format format) {
  const io::SignalsBlocked blocked;  // the thread inherits this, so signals go to the loop
  destination().writer.emplace(min_level, format);
}

Session::~Session() { destination().writer.reset(); }

void configure(Level min_level, Format format) {
  if (auto& writer = destination().writer) writer->configure(min_level, format);
}

void redirect(std::function<void(Level, std::string_view)> to) { destination().redirect = std::move(to); }

void set_episode(std::string_view episode, std::string_view notice) {
  if (auto& writer = destination().writer) writer->set_episode(episode, notice);
}

void write(Level level, std::string_view text, std::string_view item) {
  const std::string line = item.empty() ? std::string{text} : fmt::format("{}: {}", item, text);
  Destination& to = destination();
  if (to.redirect) {
    to.redirect(level, io::printable(line));
  } else if (to.writer) {
    to.writer->add(level, line, item);
  }
}

bool congested() { return destination().writer && destination().writer->half_full(); }

bool wants_colour(int fd) {
  return isatty(fd) == 1 && io::environment("NO_COLOR").empty() && io::environment("TERM") != "dumb";
}

}  // namespace lastcall::log
