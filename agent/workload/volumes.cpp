#include "lastcall/workload/volumes.hpp"

namespace lastcall::workload {
namespace {

/// The Node is read often for as long as a Spot notice lasts, and then less so.
constexpr Duration quick_volume_poll = 1s;
constexpr int quick_volume_polls = 120;
constexpr Duration slow_volume_poll = 5s;

constexpr const char* unread_volumes = "list";

core::Item awaited_item(const std::string& volume) {
  core::Item item = volume_item(volume);
  if (volume == unread_volumes) item.blocker = "the Node could not be read";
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
  for (const std::string& claim : pod.claims) staying_.try_emplace({pod.space, claim});
}

void Volumes::update(WorkloadEvents& events, const std::set<std::string>& attached) {
  const std::set<std::string> before = awaited_;
  set_attached(attached);
  const std::set<std::string> now = awaited_;
  // New ones first, so that the drain never looks empty in between.
  for (const std::string& volume : now) {
    if (!before.contains(volume)) events.changed(awaited_item(volume));
  }
  for (const std::string& volume : before) {
    if (!now.contains(volume)) events.gone(volume);
  }
}

Task<> Volumes::drop_staying(WorkloadEvents& events) {
  for (auto& [claim, id] : staying_) {
    if (id || awaited_.empty()) continue;
    const auto found = co_await kube::volume_handle(node_.client(), claim.first, claim.second);
    if (found) id = *found;
    update(events, std::set{awaited_});
  }
}

Task<> Volumes::follow(WorkloadEvents& events, const PodRoster& roster) {
  const auto has_claims = [](const auto& entry) { return !entry.second.claims.empty(); };
  for (int polls = 0;; polls = std::min(polls + 1, quick_volume_polls)) {
    co_await io::sleep(polls < quick_volume_polls ? quick_volume_poll : slow_volume_poll);
    if (awaited_.empty() && std::ranges::none_of(roster.moving(), has_claims)) continue;
    const auto node = co_await node_.get();
    if (node) update(events, node->volumes());
    if (node.error().code == kube::no_node) update(events, {});
    co_await drop_staying(events);
  }
}

}  // namespace lastcall::workload
