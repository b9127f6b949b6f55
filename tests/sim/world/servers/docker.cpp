#include "world/servers/docker.hpp"

#include "lastcall/io/text.hpp"

namespace lastcall::sim {
namespace {

Duration timeout_of(const Call& call, Duration own) {
  const auto seconds = io::parse_integer(call.parameter("t"));
  return seconds ? std::chrono::seconds{*seconds} : own;
}

}  // namespace

Container& Docker::add(std::string container_name) {
  Container& container = containers.emplace_back(Container{{.name = std::move(container_name), .grace = 10s}});
  if (timeline_.now() > 0s) container.arrived = timeline_.now();
  timeline_.trace("**", "container {} starts", container.name);
  return container;
}

void Docker::start(Container& container) {
  container.arrived = container.started = timeline_.now();
  container.signalled = never;
  container.gone = false;
  ++container.starts;
}

void Docker::stop(Container& container, Duration timeout) {
  const Duration takes = container.stopping() ? timeout : container.signal(timeline_.now(), timeout);
  timeline_.after(takes, [this, &container, starts = container.starts, restarts = restarts_] {
    if (container.starts != starts || restarts_ != restarts || container.gone) return;
    container.gone = true;
    timeline_.trace(name(), "container {} has exited", container.name);
    for (const CallPtr& call : std::exchange(container.stop_calls, {})) send_reply(call, io::Response{204});
  });
}

void Docker::abandon_stops() {
  ++restarts_;
  for (Container& container : containers) {
    for (const CallPtr& call : std::exchange(container.stop_calls, {})) send_reply(call, error(500));
  }
}

io::Response Docker::error(int status) const { return {status, fmt::format(R"({{"message": "error {}"}})", status)}; }

json::Value Docker::list(bool all) const {
  json::array listed;
  for (const Container& container : containers) {
    const bool hidden = container.gone || (hides_stopping && container.stopping());
    if (container.removed() || (hidden && !all)) continue;
    const json::object labels{{"com.docker.compose.project", "shop"},
                              {"com.docker.compose.service", container.name},
                              {"com.docker.compose.depends_on", container.depends_on},
                              {"lastcall.ignore", container.ignored ? "true" : "false"},
                              {"lastcall.let-finish", container.let_finish ? "true" : "false"}};
    listed.push_back({{"Id", container.name},
                      {"Names", json::from(std::vector{"/" + container.name})},
                      {"State", container.gone ? "exited" : "running"},
                      {"Labels", labels}});
  }
  for (const EcsTask& task : ecs_.tasks) {
    if (task.gone) continue;
    listed.push_back({{"Id", task.container_id()},
                      {"State", "running"},
                      {"Labels", json::object{{"com.amazonaws.ecs.task-arn", task.name}}}});
  }
  return listed;
}

json::Value Docker::inspect(const Container& container) const {
  const Duration age = timeline_.now() - container.started;
  const char* health = age >= container.healthy_in ? "healthy" : age < 30s ? "starting" : "unhealthy";
  const json::object state{{"Status", container.dead   ? "dead"
                                      : container.gone ? "exited"
                                                       : "running"},
                           {"StartedAt", std::to_string(container.starts)},
                           {"ExitCode", container.gone && container.stops_in > container.grace_given ? 137 : 0},
                           {"Health", json::object{{"Status", health}}}};
  return {{"State", state},
          {"Config", json::object{{"StopTimeout", container.grace / 1s}}},
          {"HostConfig", json::object{{"AutoRemove", container.auto_remove}}}};
}

std::optional<io::Response> Docker::stop_task(const CallPtr& call, const std::string& id) {
  const auto task = std::ranges::find(ecs_.tasks, id, &EcsTask::container_id);
  if (task == ecs_.tasks.end()) return error(404);
  if (task->gone) return io::Response{304};
  const Duration timeout = timeout_of(*call, 10s);
  record(Op::stop_task_locally, task->name, *call, timeout);
  if (!std::exchange(task->restarts, false)) ecs_.signal(*task, timeout);
  timeline_.after(std::min(task->stops_in, timeout), [this, call] { send_reply(call, io::Response{204}); });
  return std::nullopt;
}

std::optional<io::Response> Docker::handle(const CallPtr& call) {
  traced_ = call->method == "POST";  // the rest is polled
  const std::vector<std::string> path = io::split(call->path.substr(0, call->path.find('?')), '/');
  if (path.at(2) == "json") return io::Response{200, json::write(list(!call->parameter("all").empty()))};
  const auto container = std::ranges::find(containers, path[2], &Container::name);
  if (container == containers.end()) return stop_task(call, path[2]);
  if (container->removed()) return error(404);
  if (path.at(3) == "json") {
    if (container->hangs) return std::nullopt;
    return container->broken ? error(500) : io::Response{200, json::write(inspect(*container))};
  }

  if (path[3] == "start") {
    if (!container->gone) return io::Response{304};
    if (container->dead) return error(409);
    if (container->fails_to_start) return io::Response{500, R"({"message": "port is already allocated"})"};
    record(Op::start_container, container->name, *call);
    start(*container);
    return io::Response{204};
  }
  if (container->gone) return io::Response{304};
  const Duration timeout = timeout_of(*call, container->grace);
  record(Op::stop_container, container->name, *call, timeout);
  container->stop_calls.push_back(call);
  stop(*container, timeout);
  return std::nullopt;
}

}  // namespace lastcall::sim
