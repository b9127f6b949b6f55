#include "lastcall/history/reader.hpp"

#include "lastcall/io/text.hpp"

namespace lastcall::history {
namespace {

/// Small enough to stay in the processor's cache while it is parsed.
constexpr std::size_t read_size = std::size_t{128} * 1024;

/// How many lines a thread parses before it takes the lock on the episodes.
constexpr std::size_t batch_size = 64;

}  // namespace

std::optional<std::size_t> Reader::take_lines(std::string& text) {
  const std::scoped_lock lock{input_mutex_};
  if (ended_) return std::nullopt;
  text = rest_;
  for (std::size_t end = std::string::npos; end == std::string::npos;) {
    const std::size_t held = text.size();
    text.resize(held + read_size);
    const Result<std::size_t> count = source_(std::span{text}.subspan(held));
    text.resize(held + (count ? *count : 0));
    end = text.find('\n', held);
    if (std::min(end, text.size()) > max_line_size) {
      ended_ = fail(Cause::invalid, "{}:{}: the line is longer than the limit of {} MiB; give one report a line", name_,
                    lines_taken_ + 1, max_line_size >> 20U);
      return std::nullopt;
    }
    if (text.size() > held) continue;
    ended_ = without_value(count);
    return lines_taken_ + 1;
  }
  const std::size_t whole = text.rfind('\n') + 1;
  rest_.assign(text, whole);
  text.resize(whole);
  const std::size_t first = lines_taken_ + 1;
  for (std::size_t at = 0; at < whole; at = text.find('\n', at) + 1) ++lines_taken_;
  return first;
}

void Reader::add(std::span<const Line> lines) {
  const std::scoped_lock lock{output_mutex_};
  for (const Line& line : lines) {
    if (line.is_json && episodes_.add(line.record)) continue;
    ++skipped_.lines;
    if (!first_skipped_ || line.number < first_skipped_->first)
      first_skipped_ = {line.number, line.is_json ? "not a report" : "not one JSON object in UTF-8"};
  }
}

void Reader::work() {
  RecordParser parser;
  std::vector<Line> batch(batch_size);
  std::size_t filled = 0;
  std::string text;
  while (const auto first = take_lines(text)) {
    std::string_view rest = text;
    for (std::size_t number = *first; !rest.empty(); ++number) {
      const std::string_view whole = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(rest.size(), whole.size() + 1));
      const std::string_view line = io::trim(io::without_byte_order_mark(whole));  // joined files have a mark each
      if (line.empty()) continue;
      batch[filled].number = number;
      batch[filled].is_json = parser.parse(line, batch[filled].record);
      if (++filled == batch.size()) add(std::span{batch}.first(std::exchange(filled, 0)));
    }
  }
  add(std::span{batch}.first(filled));
}

Result<> Reader::finish() {
  if (first_skipped_ && skipped_.first.empty())
    skipped_.first = fmt::format("{}:{}: {}", name_, first_skipped_->first, first_skipped_->second);
  return ended_.value_or(success);
}

}  // namespace lastcall::history
