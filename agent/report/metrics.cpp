#include "lastcall/report/metrics.hpp"

#include "lastcall/report/protection.hpp"

namespace lastcall::report {
namespace {

/// Label values come only from enums, so none needs escaping.
class Page {
 public:
  void family(std::string_view metric, std::string_view help) {
    name_ = fmt::format("lastcall_{}", metric);
    text_ +=
        fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help, metric.ends_with("_total") ? "counter" : "gauge");
  }
  void sample(auto value) { text_ += fmt::format("{} {}\n", name_, value); }
  void sample(std::string_view label, auto which, auto value) {
    text_ += fmt::format("{}{{{}=\"{}\"}} {}\n", name_, label, which, value);
  }

  /// One for each value of the enum, so that a series is there before it first changes.
  template <Named E>
  void samples(std::string_view label, auto value_of) {
    for (const E which : all_of<E>()) sample(label, which, static_cast<int>(value_of(which)));
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string name_;
  std::string text_;
};

template <class E>
int count_of(const std::map<E, int>& counts, E which) {
  return counts.contains(which) ? counts.at(which) : 0;
}

}  // namespace

std::string metrics(const Snapshot& snapshot) {
  using core::NoticeKind;
  const core::View& view = snapshot.view;
  Page page;
  page.family("build_info", "The agent's version.");
  page.sample("version", LASTCALL_VERSION, 1);
  page.family("phase", "1 for the phase that the agent is in.");
  page.samples<core::Phase>("phase", [&](core::Phase phase) { return phase == view.phase; });
  page.family("notices_total", "Notices seen since the agent started.");
  page.samples<NoticeKind>("kind", [&](NoticeKind kind) { return count_of(snapshot.counts.notices, kind); });
  page.family("notices_standing", "Notices that are active now.");
  page.samples<NoticeKind>(
      "kind", [&](NoticeKind kind) { return std::ranges::count(view.notices, kind, &core::NoticeView::kind); });
  page.family("time_left_seconds", "Time to the episode's deadline; absent where there is none.");
  if (view.time_left) page.sample(std::chrono::duration<double>{*view.time_left}.count());
  page.family("items_remaining", "Pods, tasks, targets, units and volumes that the drain has not yet seen gone.");
  page.sample(view.items);
  page.family("outcomes_total", "Drains finished since the agent started.");
  page.samples<core::Outcome>("outcome",
                              [&](core::Outcome outcome) { return count_of(snapshot.counts.outcomes, outcome); });
  page.family("source_healthy", "1 where the source's latest poll worked.");
  for (const auto& [kind, health] : snapshot.sources) page.sample("source", kind, int{health.healthy()});
  page.family("source_last_success_timestamp_seconds", "When the source was last read; 0 for never.");
  for (const auto& [kind, health] : snapshot.sources)
    page.sample("source", kind, health.last_success.value_or(WallTime{}).time_since_epoch() / 1s);
  const Protection protection = protection_of(snapshot);
  page.family("protected", "1 where a notice would be seen and the host drained.");
  page.sample(int{protection.is_protected == core::YesNo::yes});
  page.family("unprotected", "1 for each reason why it would not.");
  page.samples<Gap>("reason", [&](Gap gap) { return std::ranges::count(protection.gaps, gap, &Unprotected::gap) > 0; });

  page.family("config_stale", "1 while the configuration's files differ from what runs.");
  page.sample(int{snapshot.config != ConfigState::current});
  page.family("config_errors", "Keys and files of the configuration that were skipped.");
  page.sample(snapshot.config_errors.size());
  page.family("warnings", "The agent's own problems, such as a state file that cannot be written.");
  page.sample(snapshot.warnings.size());
  return page.text();
}

io::Reply answer_scrape(const io::Incoming& request, const Snapshot& snapshot) {
  if (request.method != "GET" && request.method != "HEAD") return {405, "use GET\n"};
  if (request.path == "/metrics") return {200, metrics(snapshot), "text/plain; version=0.0.4; charset=utf-8"};
  if (request.path != "/healthz") return {404, "there are /metrics and /healthz\n"};
  if (const auto blind = unwatched_reason(snapshot.sources)) return {503, *blind + "\n"};
  return {200, "ok\n"};
}

}  // namespace lastcall::report
