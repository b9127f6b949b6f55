#pragma once

#include <set>

#include "lastcall/kube/client.hpp"

namespace lastcall::kube {

/// The `code` of a Failure where there is no Node. It is not the HTTP status, because a proxy's 404 proves nothing.
inline constexpr std::string_view no_node = "no node";

/// A Node, and the marks that this agent puts on it: a cordon, a label, a condition and a taint. Each carries our name,
/// so none needs an undo record.
class Node {
 public:
  explicit Node(json::Value object) : object_(std::move(object)) {}

  /// Where there is none, the `code` is `no_node`.
  static Task<Result<Node>> get(Client& client, std::string name);

  [[nodiscard]] std::string name() const { return json::text(object_, "/metadata/name"); }
  [[nodiscard]] std::string provider_id() const { return json::text(object_, "/spec/providerID"); }
  [[nodiscard]] bool ready() const { return condition("Ready") == "True"; }
  /// Attached or in use, by their unique names.
  [[nodiscard]] std::set<std::string> volumes() const;
  /// The key of a taint by which another program says that it is removing this Node.
  [[nodiscard]] std::optional<std::string> other_remover() const;
  [[nodiscard]] bool unschedulable() const { return json::flag(object_, "/spec/unschedulable"); }
  [[nodiscard]] bool has_our_cordon() const;
  /// The episode in which this agent cordoned it; empty where it did not.
  [[nodiscard]] std::string cordon_episode() const;
  [[nodiscard]] bool has_our_condition() const;
  [[nodiscard]] bool has_our_label() const;
  [[nodiscard]] bool has_our_taint() const;
  /// Whether it has the label or the condition, which only a full drain sets.
  [[nodiscard]] bool has_drain_mark() const;
  [[nodiscard]] bool has_any_mark() const;

  // Each of these returns one write, or an empty call if there is nothing to change.

  [[nodiscard]] Call cordon(const std::string& episode, bool exclude_from_load_balancers) const;
  /// It tests the permission even if the Node is already cordoned.
  [[nodiscard]] Call dry_run_cordon() const;
  [[nodiscard]] Call dry_run_taint() const;
  [[nodiscard]] Call uncordon(bool keep_cordon) const;
  [[nodiscard]] Call set_condition(std::string_view reason, std::string_view message, WallTime now) const;
  [[nodiscard]] Call clear_condition() const;
  /// Taints are replaced as a whole list, so this is the only write that can conflict.
  [[nodiscard]] Call set_taint(bool on) const;
  [[nodiscard]] Call event(bool warning, std::string_view reason, std::string_view message, WallTime now) const;

 private:
  [[nodiscard]] std::string condition(std::string_view type) const;
  [[nodiscard]] bool cordoned_again_by_another() const;
  [[nodiscard]] Call patch(json::Value body, std::string_view subresource = "") const;

  json::Value object_;
};

/// Sends a write that one of Node's methods returned.
Task<Result<>> write(Client& client, Call call);

}  // namespace lastcall::kube
