#include <span>

#include "lastcall/history/output.hpp"
#include "lastcall/io/dates.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::history {
namespace {

using report::Colour;
using Bars = std::vector<std::pair<std::string, Count>>;

/// --json has them all.
constexpr std::size_t max_pools = 8;
constexpr std::size_t max_problems = 5;

constexpr std::size_t max_bar_label = 32;

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

Count& operator+=(Count& sum, const Count& more) {
  sum.episodes += more.episodes;
  sum.spot += more.spot;
  return sum;
}

Bars pool_bars(const Summary& summary) {
  Bars bars;
  for (const auto& [pool, count] : summary.pools) {
    if (bars.size() < max_pools) {
      bars.emplace_back(pool.type.empty() ? "unknown" : io::printable(pool.type + " " + pool.zone, max_bar_label - 3),
                        count);
      continue;
    }
    if (bars.size() == max_pools) bars.emplace_back(counted(summary.pools.size() - max_pools, "other"), Count{});
    bars.back().second += count;
  }
  return bars;
}

bool spans_days(const Summary& summary) { return summary.hours.rbegin()->first - summary.hours.begin()->first >= 24h; }

/// Each hour in turn, or over more than a day, each hour of the day.
Bars hour_bars(const Summary& summary) {
  const bool by_time_of_day = spans_days(summary);
  const WallTime first = by_time_of_day ? WallTime{} : summary.hours.begin()->first;
  const WallTime last = by_time_of_day ? first + 23h : summary.hours.rbegin()->first;
  Bars bars;
  for (WallTime hour = first; hour <= last; hour += 1h) bars.emplace_back(io::format_time(hour, "%H:00"), Count{});
  for (const auto& [hour, count] : summary.hours)
    bars.at(static_cast<std::size_t>((hour - first) / 1h % 24)).second += count;
  return bars;
}

std::string spread_text(const Percentiles& spread) {
  return fmt::format("median {}, 90% within {}, longest {}", to_text(spread.median), to_text(spread.p90),
                     to_text(spread.longest));
}

class Page {
 public:
  explicit Page(const report::Terminal& terminal) : terminal_(terminal) {}

  void row(std::string_view heading, std::string_view text, Colour colour = Colour::plain) {
    out += terminal_.row(fmt::format("{:{}}", heading, margin), text, colour);
  }

  void bars(std::string_view heading, std::string_view title, const Bars& bars) {
    std::size_t label_width = 0;
    std::size_t most = 1;
    for (const auto& [label, count] : bars) {
      label_width = std::max(label_width, label.size());
      most = std::max(most, count.episodes);
    }
    const std::size_t digits = std::max<std::size_t>(4, std::to_string(most).size());
    const std::size_t room = report::columns - margin - label_width - 2 * digits - 6;
    const auto length = [&](std::size_t count) { return most <= room ? count : (count * room + most - 1) / most; };
    out += "\n";
    row(heading, fmt::format("{0:{1}}  {2:>{4}}  {3:>{4}}", title, label_width, "Spot", "all", digits), Colour::dim);
    for (const auto& [label, count] : bars) {
      const std::string bar =
          std::string(length(count.spot), '#') + std::string(length(count.episodes) - length(count.spot), '-');
      row("", io::trim(fmt::format("{0:{1}}  {2:>{4}}  {3:>{4}}  {5}", label, label_width, count.spot, count.episodes,
                                   digits, bar)));
    }
  }

  std::string out;

 private:
  static constexpr std::size_t margin = 11;
  const report::Terminal& terminal_;
};

void add_totals(const Summary& summary, Page& page) {
  const auto minute = [](const std::optional<WallTime>& time) { return io::format_time(time.value(), "%F %H:%M"); };
  page.row("episodes",
           fmt::format("{}, from {} to {} UTC", summary.total.episodes, minute(summary.from), minute(summary.to)));
  page.row("", counted(summary.total.spot, "Spot interruption"));
  std::vector<std::string> parts;
  const auto add = [&](std::size_t count, std::string_view what) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, what));
  };
  for (const auto& [outcome, count] : summary.outcomes) add(count, name(outcome));
  add(summary.unknown, "unknown (no outcome arrived)");
  add(summary.cancelled, "cancelled");
  add(summary.not_drained, "needed no drain");
  page.row("outcomes", io::join(parts, ", "));
}

void add_details(const Summary& summary, Page& page) {
  page.out += "\n";
  std::string_view heading = "drains";
  for (const auto& [notice, spread] : summary.drain_times)
    page.row(std::exchange(heading, ""), fmt::format("{} {}: {}", spread.count, notice, spread_text(spread)));
  heading = "not clean";
  for (const RankedProblem& problem :
       std::span{summary.problems}.first(std::min(summary.problems.size(), max_problems))) {
    page.row(std::exchange(heading, ""), fmt::format("{}, in {}: {}", problem.name, counted(problem.episodes, "drain"),
                                                     io::printable(problem.cause, 80)));
  }
  if (summary.problems.size() > max_problems)
    page.row("", fmt::format("and {} more", summary.problems.size() - max_problems));

  const Rebalance& rebalance = summary.rebalance;
  if (summary.total.spot == 0 && rebalance.not_followed + rebalance.scaled_in == 0) return;
  page.row("rebalance",
           fmt::format("came before {} of {}", rebalance.lead.count, counted(summary.total.spot, "Spot interruption")));
  if (rebalance.lead.count > 0) page.row("", "how early: " + spread_text(rebalance.lead));
  if (rebalance.scaled_in > 0) page.row("", counted(rebalance.scaled_in, "recommendation") + " led to a scale-in");
  if (rebalance.not_followed > 0) page.row("", counted(rebalance.not_followed, "recommendation") + " led to nothing");
}

}  // namespace

std::string render(const Summary& summary, const report::Terminal& terminal) {
  Page page{terminal};
  if (summary.total.episodes == 0) {
    page.row("episodes", "none, which is too few for any advice");
  } else {
    add_totals(summary, page);
  }
  if (summary.left_out > 0) page.row("left out", counted(summary.left_out, "rehearsal or observe-only episode"));
  if (summary.skipped.lines > 0) {
    page.row("skipped",
             fmt::format("{}; the first is {}", counted(summary.skipped.lines, "line"), summary.skipped.first),
             Colour::yellow);
  }
  if (summary.total.episodes == 0) return page.out;

  page.bars("pools", "", pool_bars(summary));
  page.bars(spans_days(summary) ? "each day" : "hours", "UTC", hour_bars(summary));
  add_details(summary, page);
  std::string_view heading = "advice";
  const std::vector<std::string> advice = advise(summary);
  for (const std::string& text : advice.empty() ? std::vector<std::string>{"Nothing stands out."} : advice) {
    page.out += "\n";
    page.row(std::exchange(heading, ""), text);
  }
  return page.out;
}

}  // namespace lastcall::history
