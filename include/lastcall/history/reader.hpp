#pragma once

#include <functional>
#include <mutex>
#include <span>

#include "lastcall/history/episodes.hpp"

namespace lastcall::history {

/// Four times the largest report that an agent sends by default.
inline constexpr std::size_t max_line_size = std::size_t{4} * 1024 * 1024;

struct Skipped {
  std::size_t lines = 0;
  std::string first{};  ///< "FILE:LINE: why"
};

/// Reads one file of reports, one a line. Any number of threads can share the work, as the order does not matter.
class Reader {
 public:
  /// Fills the start of the buffer, and returns how much. Zero is the end.
  using Source = std::function<Result<std::size_t>(std::span<char>)>;

  Reader(std::string name, Source source, Episodes& episodes, Skipped& skipped)
      : name_(std::move(name)), source_(std::move(source)), episodes_(episodes), skipped_(skipped) {}

  /// Returns when no line is left.
  void work();

  /// Once every thread has returned. It fails if the source did, or at a line that is over the limit.
  Result<> finish();

 private:
  struct Line {
    std::size_t number = 0;
    bool is_json = false;
    Record record;
  };

  /// Takes the next whole lines, and returns the number of the first. None at the end.
  std::optional<std::size_t> take_lines(std::string& text);
  void add(std::span<const Line> lines);

  std::string name_;

  std::mutex input_mutex_;
  Source source_;
  std::string rest_;  ///< the start of a line
  std::size_t lines_taken_ = 0;
  std::optional<Result<>> ended_;

  std::mutex output_mutex_;
  Episodes& episodes_;
  Skipped& skipped_;
  std::optional<std::pair<std::size_t, const char*>> first_skipped_;  ///< its number, and why
};

}  // namespace lastcall::history
