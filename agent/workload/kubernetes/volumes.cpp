#include "lastcall/workload/kubernetes/volumes.hpp"

#include "lastcall/core/backoff.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::workload::kubernetes {
namespace {

/// The Node is read every second for the length of a Spot notice, and then less often.
constexpr Duration quick_volume_poll = 1s;
constexpr int quick_volume_polls = 120;
constexpr Duration slow_volume_poll = 5s;

constexpr Backoff failed_volume_poll{2s, 10s};
/// Well under the time that a volume is waited for.
constexpr Duration max_volume_pause = 30s;

/// How long a volume may stay attached after the pods have gone.
constexpr Duration detach_timeout = 1min;

/// The id of the item that stands for all volumes while the Node cannot be read.
constexpr const char* unread_volumes = "list";

core::Item awaited_item(const std::string& volume) {
  core::Item item{.id = volume,
                  .name = fmt::format("volume {}", io::after_last(io::after_last(volume, '^'), '/')),
                  .wave = PodTracker::volumes,
                  .timeout = detach_timeout,
                  .blocker = "still attached"};
  if (volume != unread_volumes) return item;
  item.name = "attached volumes";
  item.blocker = "the Node could not be read";
  return item;
}

}  // namespace

void Volumes::set_attached(const std::optional<std::set<std::string>>& attached) {
  awaited_ = attached.value_or(std::set<std::string>{unread_volumes});
  for (const auto& [claim, id] : staying_) {
    if (id && !id->empty())
      std::erase_if(awaited_, [&own = *id](const std::string& volume) { return volume.ends_with(own); });
  }
}

std::vector<core::Item> Volumes::items() const {
  std::vector<core::Item> items;
  std::ranges::transform(awaited_, std::back_inserter(items), awaited_item);
  return items;
}

void Volumes::add_staying(const kube::Pod& pod) {
  for (const std::string& claim : pod.claims) staying_.try_emplace({pod.namespace_name, claim});
}

void Volumes::remove_staying(const kube::Pod& pod) {
  for (const std::string& claim : pod.claims) staying_.erase({pod.namespace_name, claim});
}

void Volumes::update(WorkloadEvents& events, const std::set<std::string>& attached) {
  const std::set<std::string> before = awaited_;
  set_attached(attached);
  const std::set<std::string> now = awaited_;
  // Report new ones first, so that the drain never looks finished in between.
  for (const std::string& volume : now) {
    if (!before.contains(volume)) events.changed(awaited_item(volume));
  }
  for (const std::string& volume : before) {
    if (!now.contains(volume)) events.gone(volume);
  }
}

Task<> Volumes::drop_staying(WorkloadEvents& events) {
  const auto claims = staying_;  // a copy, because one can be removed at any wait
  for (const auto& [claim, id] : claims) {
    if (id || awaited_.empty()) continue;
    const auto found = co_await kube::volume_handle(node_.client(), claim.first, claim.second);
    if (found && staying_.contains(claim)) staying_[claim] = *found;
    update(events, std::set{awaited_});
  }
}

Task<> Volumes::follow(WorkloadEvents& events, const PodTracker& tracker) {
  const auto has_claims = [](const auto& entry) { return !entry.second.claims.empty(); };
  int failures = 0;
  Duration retry_pause{};
  for (int polls = 0;; polls = std::min(polls + 1, quick_volume_polls)) {
    const Duration usual = polls < quick_volume_polls ? quick_volume_poll : slow_volume_poll;
    const Duration pause = std::max(usual, std::exchange(retry_pause, {}));
    co_await io::sleep(pause);
    if (awaited_.empty() && std::ranges::none_of(tracker.to_evict(), has_claims)) continue;
    const auto node = co_await node_.get();
    if (!node && node.error().code != kube::no_node) {
      retry_pause = std::clamp(node.error().retry_after.value_or(Duration{}), failed_volume_poll.pause(failures++),
                               max_volume_pause);
      continue;
    }
    failures = 0;
    update(events, node ? node->volumes() : std::set<std::string>{});
    co_await drop_staying(events);
  }
}

}  // namespace lastcall::workload::kubernetes
