#include "world/servers/ecs.hpp"

#include "lastcall/io/text.hpp"

namespace lastcall::sim {
namespace {

constexpr const char* task_prefix = "arn:aws:ecs:eu-west-1:1:task/main/";

}  // namespace

std::string EcsTask::container_id() const {
  std::string id = "ecs" + name;
  std::erase(id, '-');
  return id;
}

EcsTask& Ecs::add(std::string task_name) {
  EcsTask& task = tasks.emplace_back(EcsTask{{.name = std::move(task_name)}});
  if (timeline_.now() > 0s) task.arrived = timeline_.now();
  timeline_.trace("**", "task {} starts", task.name);
  return task;
}

void Ecs::signal(EcsTask& task, Duration grace) {
  if (task.stopping()) return;
  timeline_.after(task.signal(timeline_.now(), grace), [this, &task] {
    task.gone = true;
    timeline_.trace(name(), "task {} has stopped", task.name);
    stop_daemons_if_last();
  });
}

void Ecs::stop(EcsTask& task) {
  if (std::exchange(task.stop_requested, true)) return;
  if (task.deregistration_delay == 0s) return signal(task, task.grace);
  timeline_.trace(name(), "task {} is DEACTIVATING", task.name);
  timeline_.after(task.deregistration_delay, [this, &task] { signal(task, task.grace); });
}

void Ecs::stop_daemons_if_last() {
  if (!draining() || !std::ranges::all_of(tasks, [](const EcsTask& task) { return task.gone || task.daemon; })) return;
  for (EcsTask& task : tasks) stop(task);
}

json::Value Ecs::describe_tasks() const {
  json::array described;
  for (const EcsTask& task : tasks) {
    const char* group = task.daemon ? "service:logs" : task.moves_in == never ? "family:app" : "service:web";
    described.push_back({{"taskArn", task_prefix + task.name},
                         {"group", group},
                         {"desiredStatus", task.stop_requested ? "STOPPED" : "RUNNING"},
                         {"lastStatus", task.stop_requested && !task.stopping() ? "DEACTIVATING" : "RUNNING"}});
  }
  return json::object{{"tasks", std::move(described)}};
}

void Ecs::move_later(EcsTask& task) {
  timeline_.after(task.moves_in, [this, &task] {
    if (draining() && !task.daemon) stop(task);
    stop_daemons_if_last();
  });
}

void Ecs::set_draining(bool on) {
  if (on == draining()) return;
  timeline_.trace(name(), "the container instance is {}", on ? "DRAINING" : "ACTIVE");
  active_since = on ? never : timeline_.now();
  drained_by_agent = false;
  for (EcsTask& task : tasks) {
    if (on) move_later(task);
  }
}

io::Response Ecs::error(int status) const {
  const char* type = status == 429   ? "ThrottlingException"
                     : status == 403 ? "AccessDeniedException"
                                     : "ServerException";
  return {status == 500 ? 500 : 400, json::write(json::object{{"__type", type}})};
}

std::string Ecs::describe(const Call& call) const {
  return std::string{io::after_last(call.header("x-amz-target"), '.')};
}

std::optional<io::Response> Ecs::handle(const CallPtr& call) {
  const json::Value input = *json::parse(call->body);
  if (describe(*call) == "DescribeTasks") return io::Response{200, json::write(describe_tasks())};
  if (describe(*call) == "DescribeServices") {
    return io::Response{200, R"({"services": [{"serviceName": "logs", "schedulingStrategy": "DAEMON"},
                                              {"serviceName": "web", "schedulingStrategy": "REPLICA"}]})"};
  }
  if (describe(*call) == "StopTask") {
    const auto task = std::ranges::find(tasks, io::after_last(json::text(input, "/task"), '/'), &EcsTask::name);
    if (task == tasks.end()) return io::Response{400, R"({"__type": "InvalidParameterException"})"};
    record(Op::stop_task, task->name, *call, task->grace);
    stop(*task);
    return io::Response{200, "{}"};
  }
  if (json::text(input, "/containerInstances/0") != container_instance)
    return io::Response{200, R"({"containerInstances": [], "failures": [{"reason": "MISSING"}]})"};
  if (const std::string wanted = json::text(input, "/status"); !wanted.empty()) {
    const bool on = wanted == "DRAINING";
    const bool by_agent = on && (drained_by_agent || !draining());
    record(on ? Op::set_draining : Op::set_active, "", *call);
    set_draining(on);
    drained_by_agent = by_agent;
  }
  return io::Response{
      200, fmt::format(R"({{"containerInstances": [{{"status": "{}"}}]}})", draining() ? "DRAINING" : "ACTIVE")};
}

std::optional<io::Response> EcsAgent::handle(const CallPtr& call) {
  traced_ = call->path == "/v1/metadata";  // the tasks are polled twice a second
  if (traced_)
    return io::Response{200, json::write({{"Cluster", "main"}, {"ContainerInstanceArn", ecs_.container_instance}})};
  json::array listed;
  for (const EcsTask& task : ecs_.tasks) {
    if (task.gone) continue;
    listed.push_back({{"Arn", task_prefix + task.name},
                      {"Containers", json::array(1, json::object{{"DockerId", task.container_id()}})},
                      {"Family", "app"},
                      {"KnownStatus", "RUNNING"},
                      {"DesiredStatus", task.stopping() ? "STOPPED" : "RUNNING"}});
  }
  return io::Response{200, json::write(json::object{{"Tasks", std::move(listed)}})};
}

}  // namespace lastcall::sim
