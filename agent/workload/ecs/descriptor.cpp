#include "lastcall/aws/ecs.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/workload/containers/containers.hpp"
#include "lastcall/workload/ecs/ecs.hpp"

namespace lastcall::workload::ecs {
namespace {

Result<> check_url(const std::string& url) {
  return config::require(io::parse_url(url).has_value(), "a URL that starts with http://");
}

Task<Finding> check_local_stop(Clients& clients, const config::Config& config) {
  constexpr const char* id = "ecs-local-stop";
  constexpr std::string_view cost = "a task behind a load balancer can die with no SIGTERM";
  if (!config.section<Settings>().stop_locally) {
    co_return Finding{id, Grade::warn, fmt::format("ecs.stop_locally is off, so {}", cost),
                      "# turn it on, or keep each deregistration delay under a minute"};
  }
  docker::Engine engine{clients.http, config.section<containers::Settings>().socket_path()};
  const auto listed = co_await engine.list_running();
  if (listed)
    co_return Finding{id, Grade::ok, "the engine answers, so a task that ECS does not signal in time can be stopped"};
  co_return Finding{id, Grade::warn, fmt::format("{}; {}", listed.error().message, cost),
                    "# see why with: systemctl status docker"};
}

Task<Findings> check(Clients& clients, const config::Config& config) {
  const auto settings = config.section<Settings>();
  const auto self = co_await aws::ecs::registration(clients.http, settings.agent_endpoint);
  if (!self)
    co_return Findings(1, {"ecs", Grade::fail, self.error().message + "; no task would be drained",
                           "# see why with: systemctl status ecs"});
  // Nothing has this id, so the calls change nothing.
  const std::string unused_id(32, '0');
  const aws::ecs::Registration unused{self->cluster, unused_id};
  const auto [read, writes] =
      co_await io::gather(aws::ecs::status(clients.api, *self),
                          io::gather(aws::ecs::set_status(clients.api, unused, "DRAINING"),
                                     aws::ecs::stop_task(clients.api, self->cluster, unused_id, "lastcall doctor")));
  const std::vector<std::string> unused_ids(1, unused_id);
  const auto [tasks, services] =
      co_await io::gather(aws::ecs::describe_tasks(clients.api, self->cluster, unused_ids),
                          aws::ecs::describe_services(clients.api, self->cluster, unused_ids));
  const Finding local_stop = co_await check_local_stop(clients, config);
  co_return Findings{
      {"ecs", Grade::ok, "registered in cluster " + self->cluster},
      permission_finding("ecs:UpdateContainerInstancesState", writes.first, Grade::fail,
                         "ECS will not move tasks off this host"),
      permission_finding("ecs:StopTask", writes.second, Grade::warn,
                         local_stop.grade == Grade::ok
                             ? "a task that ECS does not move is stopped through the engine, and ECS records no reason"
                             : "a task that ECS does not move dies with no SIGTERM"),
      permission_finding("ecs:DescribeContainerInstances", without_value(read), Grade::warn,
                         "a resume sets ACTIVE even where someone else had set DRAINING"),
      permission_finding("ecs:DescribeTasks", without_value(tasks), Grade::warn,
                         "status cannot say why a task remains, and daemons are not stopped last"),
      permission_finding("ecs:DescribeServices", without_value(services), Grade::warn, "daemons are not stopped last"),
      local_stop};
}

Task<Permissions> permissions(Clients& clients, const config::Config& config, const PolicyScope& scope) {
  const std::unique_ptr<Workload> workload = make_workload(clients, config);
  const YesNo present = co_await workload->present();
  if (present == YesNo::no && scope.cluster == "*") co_return Permissions{};
  const auto settings = config.section<Settings>();
  const auto self =
      co_await io::within(PolicyScope::lookup_timeout, aws::ecs::registration(clients.http, settings.agent_endpoint));
  const std::string cluster{self && scope.cluster == "*" ? io::after_last(self->cluster, '/') : scope.cluster};
  const std::string unknown = cluster == "*" ? "the ECS cluster is not known; name it with --cluster" : "";
  Permissions needed;
  needed.push_back({"DrainContainerInstance",
                    {"ecs:DescribeContainerInstances", "ecs:UpdateContainerInstancesState"},
                    {scope.arn("ecs", fmt::format("container-instance/{}/*", cluster))},
                    unknown});
  const std::string tasks = scope.arn("ecs", fmt::format("task/{}/*", cluster));
  needed.push_back({"StopTasks", {"ecs:StopTask"}, {tasks}, unknown});
  needed.push_back({"DescribeTasks",
                    {"ecs:DescribeServices", "ecs:DescribeTasks"},
                    {scope.arn("ecs", fmt::format("service/{}/*", cluster)), tasks}});
  co_return needed;
}

}  // namespace

Descriptor descriptor() {
  using config::section_key;
  return {.name = workload_name,
          .keys = {section_key("ecs.enabled", &Settings::enabled),
                   section_key(endpoint_key, &Settings::agent_endpoint, check_url),
                   section_key("ecs.stop_timeout", &Settings::stop_timeout),
                   section_key("ecs.stop_locally", &Settings::stop_locally)},
          .create = make_workload,
          .check = check,
          .permissions = permissions,
          .shared_keys = {containers::socket_key}};
}

}  // namespace lastcall::workload::ecs
