#include "lastcall/kube/pods.hpp"

#include "lastcall/io/dates.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::kube {
namespace {

constexpr std::int64_t critical_priority = 2'000'000'000;
constexpr std::int64_t default_grace = 30;
constexpr std::int64_t max_grace = std::chrono::seconds{std::chrono::days{3650}}.count();

/// Short, because a watch whose connection is dead looks the same as one with no events.
constexpr std::chrono::seconds watch_length = 15s;
/// A watch that the server closes sooner is not reopened at once, as that would be a busy loop.
constexpr Duration min_watch_length = 1s;

std::string pods_on(const std::string& node) {
  return "/api/v1/pods?fieldSelector=" + io::url_encode("spec.nodeName=" + node);
}

std::string pods_since(const std::string& node, const std::string& version) {
  return fmt::format("{}&resourceVersion={}", pods_on(node), io::url_encode(version));
}

std::string path_of(const Pod& pod) {
  return fmt::format("/api/v1/namespaces/{}/pods/{}", io::url_encode(pod.namespace_name), io::url_encode(pod.name));
}

bool tolerates_cordon(const json::Value& toleration) {
  const std::string key = json::text(toleration, "/key");
  const std::string effect = json::text(toleration, "/effect");
  return (key.empty() || key == "node.kubernetes.io/unschedulable") && (effect.empty() || effect == "NoSchedule");
}

/// A scheduler sets the name through a binding, which leaves no such entry.
bool wrote_node_name(const json::Value& writer) { return !json::at(writer, "/fieldsV1/f:spec/f:nodeName").is_null(); }

Duration grace_at(const json::Value& object, std::string_view pointer) {
  const std::int64_t seconds = json::integer(object, pointer).value_or(default_grace);
  return std::chrono::seconds{std::clamp<std::int64_t>(seconds, 0, max_grace)};
}

}  // namespace

std::optional<Pod> read_pod(const json::Value& object, std::string_view own_uid) {
  const json::Value& metadata = json::at(object, "/metadata");
  const json::Value& spec = json::at(object, "/spec");
  const json::Value& annotations = json::at(metadata, "/annotations");
  Pod pod{json::text(metadata, "/uid"), json::text(metadata, "/namespace"), json::text(metadata, "/name")};
  if (pod.uid.empty() || pod.namespace_name.empty() || pod.name.empty()) return std::nullopt;

  for (const json::Value& owner : json::list(metadata, "/ownerReferences")) {
    if (!json::flag(owner, "/controller")) continue;
    pod.controller = json::text(owner, "/uid");
    pod.daemon = json::text(owner, "/kind") == "DaemonSet";
  }
  pod.self = pod.uid == own_uid;
  pod.runs_lastcall = json::member(json::at(metadata, "/labels"), "app.kubernetes.io/name") == "lastcall";
  pod.grace = grace_at(spec, "/terminationGracePeriodSeconds");
  pod.deletion_grace = grace_at(metadata, "/deletionGracePeriodSeconds");
  const std::string phase = json::text(object, "/status/phase");
  pod.finished = phase == "Succeeded" || phase == "Failed";
  pod.terminating = !json::text(metadata, "/deletionTimestamp").empty();
  pod.mirror = !json::at(annotations, "/kubernetes.io~1config.mirror").is_null();
  pod.critical = json::integer(spec, "/priority").value_or(0) >= critical_priority;
  pod.let_finish = io::lower(json::member(annotations, "lastcall/let-finish")) == "true";
  pod.do_not_disrupt = io::lower(json::member(annotations, "karpenter.sh/do-not-disrupt").substr(0, 64));
  pod.started = io::parse_iso_time(json::text(object, "/status/startTime"));
  if (!pod.started) pod.started = io::parse_iso_time(json::text(metadata, "/creationTimestamp"));
  pod.bypasses_cordon = std::ranges::any_of(json::list(spec, "/tolerations"), tolerates_cordon) ||
                        std::ranges::any_of(json::list(metadata, "/managedFields"), wrote_node_name);
  for (const json::Value& volume : json::list(spec, "/volumes")) {
    if (std::string claim = json::text(volume, "/persistentVolumeClaim/claimName"); !claim.empty())
      pod.claims.push_back(std::move(claim));
    if (json::at(volume, "/ephemeral").is_object())
      pod.claims.push_back(fmt::format("{}-{}", pod.name, json::text(volume, "/name")));
  }
  return pod;
}

Task<Result<PodList>> list_pods(Client& client, std::string node, Freshness freshness) {
  PodList found;
  Call get{.path = pods_on(node) + (freshness == Freshness::cached ? "&resourceVersion=0" : "")};
  get.on_item = [&](const json::Value& object) {
    if (auto pod = read_pod(object, client.own_pod_uid())) found.pods.push_back(std::move(*pod));
  };
  const auto list = co_await client.call(get);
  if (!list) co_return list.error();
  if (json::text(*list, "/kind") != "PodList")
    co_return fail(Cause::invalid, "the API server's reply is not a list of pods");
  found.version = json::text(*list, "/metadata/resourceVersion");
  co_return found;
}

Task<Result<>> watch_pods(Client& client, std::string node, std::string version,
                          std::function<void(const Pod&, bool)> on_change) {
  const std::function<void(const json::Value&)> on_event = [&](const json::Value& event) {
    if (std::string newer = json::text(event, "/object/metadata/resourceVersion"); !newer.empty())
      version = std::move(newer);
    if (const auto pod = read_pod(json::at(event, "/object"), client.own_pod_uid()))
      on_change(*pod, json::text(event, "/type") == "DELETED");
  };
  for (;;) {
    const Instant began = io::now().mono;
    auto ended = co_await client.watch(pods_since(node, version), on_event, watch_length);
    if (!ended) co_return ended;
    if (io::now().mono - began < min_watch_length) co_return fail(Cause::transient, "the API server closed the watch");
  }
}

Task<Result<>> try_watch(Client& client, std::string node, std::string version) {
  return client.watch(pods_since(node, version), [](const json::Value& /*event*/) {}, 1s);
}

Task<Result<>> mark_disrupted(Client& client, Pod pod, WallTime now) {
  const json::object condition{{"type", "DisruptionTarget"},
                               {"status", "True"},
                               {"reason", "DeletionByLastcall"},
                               {"message", "lastcall: deleting, as its node is out of time"},
                               {"lastTransitionTime", to_text(now)}};
  // A UID cannot be changed, so the patch fails on another pod of the same name.
  const json::object body{{"metadata", json::object{{"uid", pod.uid}}},
                          {"status", json::object{{"conditions", json::array(1, condition)}}}};
  const Call call{.method = "PATCH", .path = path_of(pod) + "/status", .body = json::Value(body), .ignore_reply = true};
  co_return without_value(co_await client.call(call));
}

Task<Result<>> remove_pod(Client& client, Pod pod, Removal how, std::function<Duration()> grace) {
  if (auto ready = co_await client.authenticate(); !ready) co_return ready;
  // A grace of 0 would drop the object while its containers still run.
  const std::int64_t seconds = std::max<std::int64_t>(1, std::chrono::ceil<std::chrono::seconds>(grace()).count());
  json::object options{{"gracePeriodSeconds", seconds}, {"preconditions", json::object{{"uid", pod.uid}}}};
  if (how == Removal::dry_remove) options["dryRun"] = json::array(1, "All");
  const std::string path = path_of(pod);
  Call call{"DELETE", path, json::Value(options)};
  if (how == Removal::evict || how == Removal::dry_evict) {
    call = {"POST",
            path + (how == Removal::dry_evict ? "/eviction?dryRun=All" : "/eviction"),
            {{"apiVersion", "policy/v1"},
             {"kind", "Eviction"},
             {"metadata", {{"name", pod.name}, {"namespace", pod.namespace_name}}},
             {"deleteOptions", options}}};
  }
  call.ignore_reply = true;  // the reply is the whole pod, and only the watch says whether it stops
  co_return without_value(co_await client.call_now(std::move(call)));
}

Task<Result<std::string>> volume_handle(Client& client, std::string namespace_name, std::string claim) {
  const Call get_claim{.path = fmt::format("/api/v1/namespaces/{}/persistentvolumeclaims/{}",
                                           io::url_encode(namespace_name), io::url_encode(claim))};
  const auto bound = co_await client.call(get_claim);
  if (!bound) co_return bound.error();
  const std::string name = json::text(*bound, "/spec/volumeName");
  if (name.empty()) co_return std::string{};
  const Call get_volume{.path = "/api/v1/persistentvolumes/" + io::url_encode(name)};
  const auto volume = co_await client.call(get_volume);
  if (!volume) co_return volume.error();
  const std::string handle = json::text(*volume, "/spec/csi/volumeHandle");
  co_return handle.empty()
      ? std::string{io::after_last(json::text(*volume, "/spec/awsElasticBlockStore/volumeID"), '/')}
      : handle;
}

}  // namespace lastcall::kube
