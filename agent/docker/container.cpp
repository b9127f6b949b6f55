#include "lastcall/docker/container.hpp"

#include "lastcall/io/text.hpp"

namespace lastcall::docker {
namespace {

/// In place of a stop timeout that is longer, or that has no end.
constexpr std::chrono::seconds max_stop_timeout = 24h;

constexpr std::int64_t sigkill_exit_code = 137;

bool is_running(std::string_view state) {
  return state == "running" || state == "paused" || state == "restarting" || state == "stopping";
}

/// A name with a slash inside it is another container's link to this one.
std::string name_of(const json::Value& entry, const std::string& id) {
  for (const json::Value& each : json::list(entry, "/Names")) {
    std::string name = json::text(each);
    if (name.starts_with('/')) name.erase(0, 1);
    if (!name.empty() && name.find('/') == std::string::npos) return io::printable(name, 200);
  }
  return id.substr(0, 12);
}

/// It holds a Podman pod's network, which the pod's other containers need until they have stopped. Its image is called
/// "pause", or in later versions it has none.
bool is_pod_infra(const json::Value& entry, const std::string& name) {
  const std::string image = json::text(entry, "/Image");
  if (image.find("podman-pause") != std::string::npos) return true;
  return name.ends_with("-infra") && (image.empty() || image.find("pause") != std::string::npos);
}

Manager manager_of(const json::Value& entry, const std::string& name) {
  const auto has = [&](std::string_view label) { return !json::member(json::at(entry, "/Labels"), label).empty(); };
  if (has("com.amazonaws.ecs.task-arn") || name == "ecs-agent") return Manager::ecs;
  if (has("io.kubernetes.pod.uid")) return Manager::kubernetes;
  if (has("com.hashicorp.nomad.alloc_id") || name.starts_with("nomad_init_")) return Manager::nomad;
  if (has("com.docker.swarm.task.id")) return Manager::swarm;
  return is_pod_infra(entry, name) ? Manager::podman_pod : Manager::none;
}

}  // namespace

bool is_container_id(std::string_view text) { return io::made_of(text, "", 64); }

Result<Container> parse_container(const json::Value& entry) {
  const std::string id = json::text(entry, "/Id");
  const std::string state = json::text(entry, "/State");
  if (!is_container_id(id) || state.empty()) return fail(Cause::invalid, "it lists a container with no Id or no State");
  const auto label = [&](std::string_view key) { return json::member(json::at(entry, "/Labels"), key); };
  const std::string name = name_of(entry, id);
  Container container{.id = id,
                      .name = name,
                      .manager = manager_of(entry, name),
                      .running = is_running(state),
                      .ignored = io::lower(label("lastcall.ignore")) == "true",
                      .let_finish = io::lower(label("lastcall.let-finish")) == "true"};
  const std::string project = label("com.docker.compose.project");
  if (project.empty()) return container;
  container.service = fmt::format("{}/{}", project, label("com.docker.compose.service"));
  // Each is SERVICE:CONDITION:RESTART.
  for (const std::string& dependency : io::split(label("com.docker.compose.depends_on"), ',')) {
    if (!dependency.empty())
      container.depends_on.push_back(fmt::format("{}/{}", project, dependency.substr(0, dependency.find(':'))));
  }
  return container;
}

Result<Details> parse_details(std::string_view body) {
  const auto value = json::parse(body);
  if (!value) return value.error();
  const std::string state = json::text(*value, "/State/Status");
  const std::string health = json::text(*value, "/State/Health/Status");
  const bool auto_remove = json::flag(*value, "/HostConfig/AutoRemove");
  Details details{.running = is_running(state),
                  .started_at = json::text(*value, "/State/StartedAt"),
                  .auto_remove = auto_remove,
                  .removed = state == "removing" || state == "dead" || (auto_remove && !is_running(state)),
                  .killed = json::integer(*value, "/State/ExitCode") == sigkill_exit_code,
                  .healthy = health != "starting" && health != "unhealthy"};
  if (state.empty() || !io::made_of(details.started_at, ":.+-", 64))
    return fail(Cause::invalid, "its reply does not give the container's state");
  if (const auto seconds = json::integer(*value, "/Config/StopTimeout"))
    details.stop_timeout = *seconds < 0 ? max_stop_timeout : std::min(std::chrono::seconds{*seconds}, max_stop_timeout);
  return details;
}

}  // namespace lastcall::docker
