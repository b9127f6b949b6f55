#include "world/servers/kubernetes.hpp"

#include "lastcall/io/text.hpp"

namespace lastcall::sim {
namespace {

io::Response status_reply(int code, std::string_view message, std::string_view cause = "") {
  const json::array causes(1, json::object{{"reason", cause}, {"message", message}});
  return {code, json::write({{"kind", "Status"}, {"message", message}, {"details", json::object{{"causes", causes}}}})};
}

json::Value pod_object(const Pod& pod, std::size_t version) {
  const json::object owner{{"controller", true},
                           {"uid", pod.owner.empty() ? pod.name : pod.owner},
                           {"kind", pod.daemon ? "DaemonSet" : "ReplicaSet"}};
  json::object metadata{{"uid", pod.name},
                        {"name", pod.reused_name.empty() ? pod.name : pod.reused_name},
                        {"namespace", "default"},
                        {"resourceVersion", std::to_string(version)},
                        {"ownerReferences", json::array(1, owner)}};
  if (pod.let_finish) metadata["annotations"] = json::object{{"lastcall/let-finish", "true"}};
  if (pod.pinned) metadata["managedFields"] = *json::parse(R"([{"fieldsV1": {"f:spec": {"f:nodeName": {}}}}])");
  if (pod.stopping()) {
    metadata["deletionTimestamp"] = to_text(epoch + pod.signalled + pod.grace_given);
    metadata["deletionGracePeriodSeconds"] = pod.grace_given / 1s;
  }
  return {
      {"metadata", std::move(metadata)},
      {"spec", {{"terminationGracePeriodSeconds", pod.grace / 1s}, {"priority", pod.critical ? 2'000'000'000 : 0}}}};
}

void merge_patch(json::object& map, const json::Value& patch) {
  if (!patch.is_object()) return;
  for (const auto& entry : patch.get_object()) {
    map.erase(entry.key());
    if (!entry.value().is_null()) map[entry.key()] = entry.value();
  }
}

}  // namespace

Pod& Kubernetes::add(std::string pod_name, Duration grace) {
  Pod& added = pods.emplace_back(Pod{{.name = std::move(pod_name), .grace = grace}});
  if (timeline_.now() > 0s) added.arrived = timeline_.now();
  timeline_.after({}, [this, &added] {
    timeline_.trace("**", "pod {} starts, with {} of grace{}{}{}{}{}", added.name, to_text(added.grace),
                    added.blocked ? ", blocked" : "", added.critical ? ", critical" : "",
                    added.daemon ? ", daemon" : "", added.let_finish ? ", let-finish" : "",
                    added.pinned ? ", pinned" : "");
    publish("ADDED", added);
  });
  return added;
}

Pod& Kubernetes::pod(std::string_view pod_name) {
  return pods.at(static_cast<std::size_t>(std::ranges::find(pods, pod_name, &Pod::name) - pods.begin()));
}

void Kubernetes::set_cordon(bool on) {
  if (on == node.cordoned()) return;
  timeline_.trace(name(), "the Node is {}", on ? "cordoned" : "schedulable");
  node.schedulable_since = on ? never : timeline_.now();
  node.cordoned_by_agent = false;
  ++node_version_;
}

void Kubernetes::set_watch_fault(WatchFault fault) {
  timeline_.trace("**", "watches {}", fault);
  watch_fault_ = fault;
  if (fault == WatchFault::none) return;
  for (const CallPtr& watch : std::exchange(watches_, {}))
    fault == WatchFault::silent ? lose(watch) : send_reply(watch, fail(Cause::transient, "connection reset"));
}

io::Response Kubernetes::error(int status) const {
  return status_reply(status, fmt::format("refused with {}", status));
}

std::string Kubernetes::describe(const Call& call) const {
  if (call.path.starts_with("/api/v1/pods")) return call.parameter("watch").empty() ? "list pods" : "watch pods";
  return call.method + " " + call.path.substr(0, call.path.find('?'));
}

json::Value Kubernetes::node_object() const {
  json::array conditions(1, json::object{{"type", "Ready"}, {"status", node.ready ? "True" : "False"}});
  if (node.has_condition) conditions.push_back({{"type", "LastcallDraining"}, {"status", "True"}});
  json::array volumes;
  for (const Pod& each : pods) {
    if (each.detaches_in) volumes.emplace_back("kubernetes.io/csi/ebs^" + each.name);
  }
  json::object metadata{{"name", "node-1"},
                        {"resourceVersion", std::to_string(node_version_)},
                        {"annotations", node.annotations},
                        {"labels", node.labels}};
  if (node.cordoned() && !node.cordoned_by_agent)
    metadata["managedFields"] = *json::parse(R"([{"fieldsV1": {"f:spec": {"f:unschedulable": {}}}}])");
  return {{"metadata", std::move(metadata)},
          {"spec",
           {{"providerID", "aws:///eu-west-1a/" + instance_id_},
            {"unschedulable", node.cordoned()},
            {"taints", node.taints}}},
          {"status", {{"conditions", std::move(conditions)}, {"volumesInUse", std::move(volumes)}}}};
}

io::Response Kubernetes::patch_node(const Call& call) {
  if (!call.parameter("dryRun").empty()) return {200, json::write(node_object())};
  const json::Value patch = *json::parse(call.body);
  const std::string version = json::text(patch, "/metadata/resourceVersion");
  if (!version.empty() && version != std::to_string(node_version_))
    return status_reply(409, "the object has been modified");

  ++node_version_;
  merge_patch(node.annotations, json::at(patch, "/metadata/annotations"));
  merge_patch(node.labels, json::at(patch, "/metadata/labels"));
  if (const json::Value& condition = json::at(patch, "/status/conditions/0"); !condition.is_null())
    node.has_condition = json::text(condition, "/$patch") != "delete";
  const json::Value& spec = json::at(patch, "/spec");
  if (json::at(spec, "/taints").is_array()) node.taints = json::list(spec, "/taints");
  if (spec.is_object() && spec.get_object().contains("unschedulable")) {
    const bool on = json::flag(spec, "/unschedulable");
    record(on ? Op::cordon : Op::uncordon, "", call);
    set_cordon(on);
    node.cordoned_by_agent = on;
  }
  return {200, json::write(node_object())};
}

io::Response Kubernetes::list_pods() const {
  json::array items;
  for (const Pod& each : pods) {
    if (!each.gone) items.push_back(pod_object(each, events_.size()));
  }
  return {200, json::write({{"kind", "PodList"},
                            {"metadata", json::object{{"resourceVersion", std::to_string(events_.size())}}},
                            {"items", std::move(items)}})};
}

std::optional<io::Response> Kubernetes::watch_pods(const CallPtr& call) {
  if (watch_fault_ == WatchFault::forbidden) return status_reply(403, "watch is forbidden");
  if (watch_fault_ == WatchFault::reset) return io::Response{200};
  if (watch_fault_ == WatchFault::silent) lose(call);
  for (auto seen = std::stoul(call->parameter("resourceVersion")); seen < events_.size(); ++seen)
    send_chunk(call, events_[seen]);
  watches_.push_back(call);
  timeline_.after(std::chrono::seconds{std::stoi(call->parameter("timeoutSeconds"))}, [this, call] {
    if (std::erase(watches_, call) > 0) send_reply(call, io::Response{200});
  });
  return std::nullopt;
}

void Kubernetes::publish(const char* type, const Pod& pod) {
  events_.push_back(json::write({{"type", type}, {"object", pod_object(pod, events_.size() + 1)}}) + "\n");
  for (const CallPtr& watch : watches_) send_chunk(watch, events_.back());
}

void Kubernetes::terminate(Pod& pod, Duration grace) {
  if (pod.stopping()) return;
  const Duration stops_in = pod.signal(timeline_.now(), grace);
  publish("MODIFIED", pod);
  if (pod.pinned) {
    Pod& replacement = add(fmt::format("{}-{}", pod.owner, pods.size()), pod.grace);
    replacement.owner = pod.owner;
    replacement.reused_name = pod.reused_name;
    replacement.pinned = true;
  }
  if (pod.stuck) return;
  timeline_.after(stops_in, [this, &pod] { finish(pod); });
}

void Kubernetes::finish(Pod& pod) {
  timeline_.trace(name(), "pod {} has gone", pod.name);
  pod.gone = true;
  publish("DELETED", pod);
  if (pod.detaches_in) timeline_.after(*pod.detaches_in, [&pod] { pod.detaches_in.reset(); });
}

io::Response Kubernetes::remove_pod(const Call& call) {
  const bool eviction = call.method == "POST";
  const json::Value body = *json::parse(call.body);
  const json::Value& options = json::at(body, eviction ? "/deleteOptions" : "");
  const auto found = std::ranges::find(pods, json::text(options, "/preconditions/uid"), &Pod::name);
  if (found == pods.end() || found->gone) return status_reply(404, "pod not found");

  const bool dry_run = !call.parameter("dryRun").empty() || !json::list(options, "/dryRun").empty();
  const Duration grace = std::chrono::seconds{json::integer(options, "/gracePeriodSeconds").value()};
  if (!dry_run) record(eviction ? Op::evict : Op::delete_pod, found->name, call, grace);
  if (eviction && found->blocked && !found->stopping())
    return status_reply(429, "the disruption budget needs 1 healthy pod", "DisruptionBudget");
  if (!dry_run && !(eviction && found->ignores_eviction)) terminate(*found, grace);
  return {eviction ? 201 : 200, "{}"};
}

std::optional<io::Response> Kubernetes::handle(const CallPtr& call) {
  const std::string& path = call->path;
  if (path.starts_with("/api/v1/nodes/node-1")) {
    return call->method == "GET" ? io::Response{200, json::write(node_object())} : patch_node(*call);
  }
  if (path.starts_with("/api/v1/pods")) return call->parameter("watch").empty() ? list_pods() : watch_pods(call);
  if (path.starts_with("/api/v1/namespaces/default/pods/") && path.ends_with("/status")) return io::Response{200, "{}"};
  if (path.starts_with("/api/v1/namespaces/default/pods/")) return remove_pod(*call);
  return path.ends_with("/events") ? io::Response{201, "{}"} : status_reply(404, "not found");
}

}  // namespace lastcall::sim
