#include "lastcall/aws/ecs.hpp"

#include "lastcall/io/text.hpp"
#include "lastcall/io/url.hpp"

namespace lastcall::aws::ecs {
namespace {

/// It shares the host with the tasks, and is slow when they are busy stopping.
constexpr Duration local_agent_timeout = 15s;

template <class T>
Task<Result<T>> ask_agent(io::HttpClient& http, std::string endpoint, std::string path,
                          Result<T> (*parse)(std::string_view)) {
  endpoint = io::without_final_slash(endpoint);
  io::Request request{
      .url = endpoint + path, .timeout = local_agent_timeout, .limit = std::size_t{8} * 1024 * 1024, .direct = true};
  const auto response = co_await http.send(std::move(request));
  Result<T> result = !response        ? Result<T>{response.error()}
                     : response->ok() ? parse(response->body)
                                      : Result<T>{response->failure().as(Cause::transient)};
  if (!result) co_return result.error().about("the ECS agent at " + endpoint);
  co_return result;
}

Task<Result<json::Value>> about_instance(Api& api, std::string action, Registration of, json::object input,
                                         Priority priority) {
  input["cluster"] = of.cluster;
  input["containerInstances"] = json::from(std::vector{of.container_instance});
  const json::Value whole(std::move(input));
  auto output = co_await api.invoke(service::ecs, action, whole, priority);
  if (!output) co_return output;
  if (const json::Value& failure = json::at(*output, "/failures/0"); !failure.is_null()) {
    const std::string reason = io::printable(json::text(failure, "/reason"), 100);
    const std::string detail = io::printable(json::text(failure, "/detail"), 200);
    co_return Failure{Cause::transient, fmt::format("ecs:{}: {} {}", action, reason, detail), reason};
  }
  if (json::list(*output, "/containerInstances").empty())
    co_return fail(Cause::invalid, "ecs:{}: the reply names no container instance", action);
  co_return output;
}

/// Calls a Describe action for `batch` names at a time. Its input and its output have their list under the same `key`.
Task<Result<json::array>> describe(Api& api, std::string action, std::string cluster, std::string key,
                                   std::vector<std::string> names, std::ptrdiff_t batch) {
  json::array described;
  for (auto first = names.begin(); first != names.end();) {
    const auto last = first + std::min(batch, names.end() - first);
    const json::Value input{{"cluster", cluster}, {key, json::from(std::vector(first, last))}};
    const auto output = co_await api.invoke(service::ecs, action, input, Priority::read);
    if (!output) co_return output.error();
    for (const json::Value& entry : json::list(*output, "/" + key)) described.push_back(entry);
    first = last;
  }
  co_return described;
}

}  // namespace

Result<Registration> parse_registration(std::string_view body) {
  const auto value = json::parse(body);
  if (!value) return value.error();
  Registration found{json::text(*value, "/Cluster"), json::text(*value, "/ContainerInstanceArn")};
  if (found.cluster.empty() || found.container_instance.empty())
    return fail(Cause::absent, "not registered with a cluster yet");
  return found;
}

Result<std::vector<LocalTask>> parse_tasks(std::string_view body) {
  const auto value = json::parse(body);
  if (!value) return value.error();
  const json::Value* listed = value->is_object() ? value->get_object().if_contains("Tasks") : nullptr;
  if (!listed || !(listed->is_array() || listed->is_null())) return fail(Cause::invalid, "the reply lists no Tasks");
  std::vector<LocalTask> tasks;
  for (const json::Value& task : json::list(*listed)) {
    if (json::text(task, "/Arn").empty() || json::text(task, "/KnownStatus") == "STOPPED") continue;
    tasks.push_back(
        {json::text(task, "/Arn"), json::text(task, "/Family"), json::text(task, "/DesiredStatus") == "STOPPED"});
    for (const json::Value& container : json::list(task, "/Containers")) {
      if (std::string id = json::text(container, "/DockerId"); !id.empty())
        tasks.back().container_ids.push_back(std::move(id));
    }
  }
  return tasks;
}

Task<Result<Registration>> registration(io::HttpClient& http, std::string endpoint) {
  return ask_agent(http, std::move(endpoint), "/v1/metadata", parse_registration);
}

Task<Result<std::vector<LocalTask>>> local_tasks(io::HttpClient& http, std::string endpoint) {
  return ask_agent(http, std::move(endpoint), "/v1/tasks", parse_tasks);
}

Task<Result<std::string>> status(Api& api, Registration of) {
  const json::object nothing_more;
  const auto output = co_await about_instance(api, "DescribeContainerInstances", of, nothing_more, Priority::read);
  if (!output) co_return output.error();
  co_return json::text(*output, "/containerInstances/0/status");
}

Task<Result<>> set_status(Api& api, Registration of, std::string status) {
  const json::object input{{"status", status}};
  const auto output = co_await about_instance(api, "UpdateContainerInstancesState", of, input, Priority::write);
  if (!output) co_return output.error();
  const std::string now = json::text(*output, "/containerInstances/0/status");
  if (now == status) co_return success;
  const std::string still = io::printable(now, 100);
  co_return Failure{Cause::transient, "ecs:UpdateContainerInstancesState: accepted, but the status is still " + still,
                    still};
}

Task<Result<std::vector<TaskState>>> describe_tasks(Api& api, std::string cluster, std::vector<std::string> tasks) {
  constexpr std::string_view service_prefix = "service:";
  const auto described = co_await describe(api, "DescribeTasks", std::move(cluster), "tasks", std::move(tasks), 100);
  if (!described) co_return described.error();
  std::vector<TaskState> states;
  for (const json::Value& task : *described) {
    const std::string group = json::text(task, "/group");
    states.push_back(
        {json::text(task, "/taskArn"), group.starts_with(service_prefix) ? group.substr(service_prefix.size()) : "",
         json::text(task, "/lastStatus") == "DEACTIVATING", json::text(task, "/desiredStatus") == "STOPPED"});
  }
  co_return states;
}

Task<Result<std::vector<ServiceState>>> describe_services(Api& api, std::string cluster,
                                                          std::vector<std::string> names) {
  const auto described =
      co_await describe(api, "DescribeServices", std::move(cluster), "services", std::move(names), 10);
  if (!described) co_return described.error();
  std::vector<ServiceState> states;
  for (const json::Value& each : *described)
    states.push_back({json::text(each, "/serviceName"), json::text(each, "/schedulingStrategy") == "DAEMON"});
  co_return states;
}

Task<Result<>> stop_task(Api& api, std::string cluster, std::string task, std::string reason) {
  const json::Value input{{"cluster", cluster}, {"task", task}, {"reason", reason}};
  co_return without_value(co_await api.invoke(service::ecs, "StopTask", input, Priority::write));
}

}  // namespace lastcall::aws::ecs
