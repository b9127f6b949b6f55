#pragma once

#include "lastcall/kube/client.hpp"

namespace lastcall::kube {

/// What a drain needs to know of a pod.
struct Pod {
  std::string uid;
  std::string namespace_name;
  std::string name;
  std::string controller;  ///< its UID
  Duration grace{};
  bool finished = false;
  bool terminating = false;
  bool mirror = false;
  bool daemon = false;
  bool critical = false;
  bool let_finish = false;
  std::string do_not_disrupt{};  ///< Karpenter's annotation: "true", or how long from `started`
  std::optional<WallTime> started{};
  bool bypasses_cordon = false;  ///< it tolerates the cordon, or was created with a nodeName and so is never scheduled
  Duration deletion_grace{};     ///< the grace period that it was given, if it is terminating
  std::vector<std::string> claims{};
  bool runs_lastcall = false;  ///< it has the chart's label
  bool self = false;           ///< this process runs in it
};

/// None where it lacks a name or a UID.
std::optional<Pod> read_pod(const json::Value& object, std::string_view own_uid = {});

struct PodList {
  std::vector<Pod> pods;
  std::string version;
};

/// `cached` keeps a whole fleet's lists from hitting etcd at once, but the server's cache can be out of date.
enum class Freshness : std::uint8_t { cached, latest };

Task<Result<PodList>> list_pods(Client& client, std::string node, Freshness freshness);

/// Calls back with each pod that changes, and whether it is gone. It ends only by failing.
Task<Result<>> watch_pods(Client& client, std::string node, std::string version,
                          std::function<void(const Pod&, bool)> on_change);

/// Watches for a second, to learn whether that is allowed.
Task<Result<>> try_watch(Client& client, std::string node, std::string version);

/// Sets the condition DisruptionTarget, as an eviction does and a deletion does not. A Job's podFailurePolicy reads it.
Task<Result<>> mark_disrupted(Client& client, Pod pod, WallTime now);

enum class Removal : std::uint8_t { evict, remove, dry_evict, dry_remove };

/// `remove` bypasses disruption budgets. The request names the UID, so it never hits another pod with the same name.
/// `grace` is called just before the request is sent.
Task<Result<>> remove_pod(Client& client, Pod pod, Removal how, std::function<Duration()> grace);

/// The provider's id for the volume behind a claim, such as vol-0abc.
Task<Result<std::string>> volume_handle(Client& client, std::string namespace_name, std::string claim);

}  // namespace lastcall::kube
