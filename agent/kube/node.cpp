#include "lastcall/kube/node.hpp"

#include "lastcall/io/text.hpp"

namespace lastcall::kube {
namespace {

constexpr std::string_view owner = "lastcall";
constexpr std::string_view cordon_mark = "lastcall/cordoned";
constexpr std::string_view exclusion_label = "node.kubernetes.io/exclude-from-external-load-balancers";
constexpr std::string_view taint_key = "lastcall/draining";
constexpr std::string_view condition_type = "LastcallDraining";

std::string path_of(const std::string& name) { return "/api/v1/nodes/" + io::url_encode(name); }

bool has(const json::Value& map, std::string_view key) { return map.is_object() && map.get_object().contains(key); }

bool is_our_taint(const json::Value& taint) { return json::text(taint, "/key") == taint_key; }

json::Value with_condition(json::object condition) {
  condition["type"] = condition_type;
  return json::object{{"status", json::object{{"conditions", json::array(1, condition)}}}};
}

}  // namespace

Task<Result<Node>> Node::get(Client& client, std::string name) {
  const Call call{.path = path_of(name)};
  auto object = co_await client.call(call);
  if (failed_as(object, Cause::absent) && object.error().code == "404")
    co_return Failure{Cause::absent, fmt::format("there is no Node {}", name), std::string{no_node}};
  if (!object) co_return object.error();
  Node node{std::move(*object)};
  if (node.name() != name) co_return fail(Cause::invalid, "the API server's reply is not the Node {}", name);
  co_return node;
}

std::string Node::condition(std::string_view type) const {
  for (const json::Value& condition : json::list(object_, "/status/conditions")) {
    if (json::text(condition, "/type") == type) return json::text(condition, "/status");
  }
  return {};
}

std::set<std::string> Node::volumes() const {
  std::set<std::string> names;
  for (const json::Value& volume : json::list(object_, "/status/volumesAttached"))
    names.insert(json::text(volume, "/name"));
  for (const json::Value& volume : json::list(object_, "/status/volumesInUse")) names.insert(json::text(volume));
  return names;
}

std::optional<std::string> Node::other_remover() const {
  for (const json::Value& taint : json::list(object_, "/spec/taints")) {
    std::string key = json::text(taint, "/key");
    const bool removing = key == "ToBeDeletedByClusterAutoscaler" || key.starts_with("karpenter.sh/disrupt") ||
                          key.starts_with("aws-node-termination-handler/");
    if (removing && json::text(taint, "/effect") == "NoSchedule") return key;
  }
  return std::nullopt;
}

bool Node::has_our_cordon() const { return has(json::at(object_, "/metadata/annotations"), cordon_mark); }

std::string Node::cordon_episode() const {
  return json::member(json::at(object_, "/metadata/annotations"), cordon_mark);
}

bool Node::has_our_condition() const { return condition(condition_type) == "True"; }

bool Node::has_our_label() const {
  return json::member(json::at(object_, "/metadata/labels"), exclusion_label) == owner;
}

bool Node::has_our_taint() const { return std::ranges::any_of(json::list(object_, "/spec/taints"), is_our_taint); }

bool Node::has_drain_mark() const { return has_our_condition() || has_our_label(); }

bool Node::has_any_mark() const {
  return has_our_cordon() || has_our_label() || !condition(condition_type).empty() || has_our_taint();
}

/// Whether someone removed our cordon and then set their own. The server records who wrote each field.
bool Node::cordoned_again_by_another() const {
  return std::ranges::any_of(json::list(object_, "/metadata/managedFields"), [](const json::Value& writer) {
    return has(json::at(writer, "/fieldsV1/f:spec"), "f:unschedulable") &&
           !has(json::at(writer, "/fieldsV1/f:metadata/f:annotations"), fmt::format("f:{}", cordon_mark));
  });
}

Call Node::patch(json::Value body, std::string_view subresource) const {
  return {"PATCH", fmt::format("{}{}?fieldManager={}", path_of(name()), subresource, owner), std::move(body)};
}

Call Node::cordon(const std::string& episode, bool exclude_from_load_balancers) const {
  json::object body;
  json::object metadata;
  if (!unschedulable()) {
    body["spec"] = json::object{{"unschedulable", true}};
    metadata["annotations"] = json::object{{cordon_mark, episode}};
  }
  if (exclude_from_load_balancers && !has(json::at(object_, "/metadata/labels"), exclusion_label)) {
    metadata["labels"] = json::object{{exclusion_label, owner}};
  }
  if (metadata.empty()) return {};
  body["metadata"] = std::move(metadata);
  return patch(std::move(body));
}

Call Node::dry_run_cordon() const {
  Call call = cordon("doctor", true);
  if (call.body.is_null()) call = patch(json::object{{"spec", json::object{{"unschedulable", true}}}});
  call.path += "&dryRun=All";
  return call;
}

Call Node::dry_run_taint() const {
  // If it has the taint already, removing that needs the same permission.
  Call call = set_taint(!has_our_taint());
  call.body.as_object().erase("metadata");  // with no resourceVersion, it cannot conflict
  call.path += "&dryRun=All";
  return call;
}

Call Node::uncordon(bool keep_cordon) const {
  json::object body;
  json::object metadata;
  if (has_our_cordon() && !keep_cordon) {
    if (!cordoned_again_by_another()) body["spec"] = json::object{{"unschedulable", nullptr}};
    metadata["annotations"] = json::object{{cordon_mark, nullptr}};
  }
  if (has_our_label()) {
    metadata["labels"] = json::object{{exclusion_label, nullptr}};
  }
  if (metadata.empty()) return {};
  body["metadata"] = std::move(metadata);
  return patch(std::move(body));
}

Call Node::set_condition(std::string_view reason, std::string_view message, WallTime now) const {
  json::object fields{
      {"status", "True"}, {"reason", reason}, {"message", message}, {"lastHeartbeatTime", to_text(now)}};
  if (!has_our_condition()) fields["lastTransitionTime"] = to_text(now);
  return patch(with_condition(std::move(fields)), "/status");
}

Call Node::clear_condition() const {
  if (condition(condition_type).empty()) return {};
  return patch(with_condition(json::object{{"$patch", "delete"}}), "/status");
}

Call Node::set_taint(bool on) const {
  const json::array& before = json::list(object_, "/spec/taints");
  if (has_our_taint() == on) return {};
  json::array taints;
  std::ranges::remove_copy_if(before, std::back_inserter(taints), is_our_taint);
  if (on) taints.push_back({{"key", taint_key}, {"effect", "NoSchedule"}});
  return patch({{"metadata", json::object{{"resourceVersion", json::text(object_, "/metadata/resourceVersion")}}},
                {"spec", json::object{{"taints", std::move(taints)}}}});
}

Call Node::event(bool warning, std::string_view reason, std::string_view message, WallTime now) const {
  return {"POST",
          "/api/v1/namespaces/default/events",
          {{"metadata", json::object{{"generateName", name() + ".lastcall-"}}},
           {"involvedObject",
            {{"apiVersion", "v1"}, {"kind", "Node"}, {"name", name()}, {"uid", json::text(object_, "/metadata/uid")}}},
           {"type", warning ? "Warning" : "Normal"},
           {"reason", reason},
           {"message", message},
           {"source", {{"component", owner}, {"host", name()}}},
           {"firstTimestamp", to_text(now)},
           {"lastTimestamp", to_text(now)},
           {"count", 1}}};
}

Task<Result<>> write(Client& client, Call call) {
  if (call.body.is_null()) co_return success;
  co_return without_value(co_await client.call(std::move(call)));
}

}  // namespace lastcall::kube
