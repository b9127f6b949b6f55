#include "lastcall/config/spelling.hpp"

#include <algorithm>
#include <numeric>

#include "lastcall/core/format.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::config {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      diagonal =
          std::exchange(row[i], std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter == to[i - 1] ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string_view> nearest(std::string_view name, const std::vector<std::string_view>& valid) {
  if (valid.empty()) return std::nullopt;
  const std::string wrong = io::lower(name.substr(0, 100));
  const auto distance = [&](std::string_view candidate) { return edit_distance(wrong, candidate); };
  const std::string_view best = std::ranges::min(valid, {}, distance);
  // Two edits cover a swap of letters. A longer word can have more typos, but a section's name adds no allowance.
  if (distance(best) <= std::max<std::size_t>(2, io::after_last(wrong, '.').size() / 3)) return best;

  // A name that is spelt out or cut short: hooks.directory for hooks.dir.
  std::vector<std::string_view> related;
  std::ranges::copy_if(valid, std::back_inserter(related), [&](std::string_view candidate) {
    return wrong.starts_with(candidate) || candidate.starts_with(wrong);
  });
  return related.size() == 1 ? std::optional{related.front()} : std::nullopt;
}

std::string suggest(std::string_view name, const std::vector<std::string_view>& valid) {
  if (const auto near = nearest(name, valid)) return fmt::format("did you mean {}?", *near);
  return fmt::format("choose from {}", fmt::join(valid, ", "));
}

}  // namespace lastcall::config
