#include "lastcall/aws/ecs.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/workload/ecs/ecs.hpp"

namespace lastcall::workload::ecs {
namespace {

constexpr const char* endpoint_key = "ecs.agent_endpoint";

Result<> check_url(const std::string& url) {
  return config::require(io::parse_url(url).has_value(), "a URL that starts with http://");
}

std::unique_ptr<Workload> create(Clients& clients, const config::Config& config) {
  return make_workload(clients.http, clients.api, config.section<Settings>(), config.origins.contains(endpoint_key));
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
  co_return Findings{{"ecs", Grade::ok, "registered in cluster " + self->cluster},
                     permission_finding("ecs:UpdateContainerInstancesState", writes.first, Grade::fail,
                                        "ECS will not move tasks off this host"),
                     permission_finding("ecs:StopTask", writes.second, Grade::warn,
                                        "a task that ECS does not move dies with no SIGTERM"),
                     permission_finding("ecs:DescribeContainerInstances", without_value(read), Grade::warn,
                                        "a resume sets ACTIVE even where someone else had set DRAINING")};
}

Task<Permissions> permissions(Clients& clients, const config::Config& config, const PolicyScope& scope) {
  const std::unique_ptr<Workload> workload = create(clients, config);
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
  needed.push_back({"StopTasks", {"ecs:StopTask"}, {scope.arn("ecs", fmt::format("task/{}/*", cluster))}, unknown});
  co_return needed;
}

}  // namespace

Descriptor descriptor() {
  using config::section_key;
  return {.name = workload_name,
          .keys = {section_key("ecs.enabled", &Settings::enabled),
                   section_key(endpoint_key, &Settings::agent_endpoint, check_url),
                   section_key("ecs.stop_timeout", &Settings::stop_timeout)},
          .create = create,
          .check = check,
          .permissions = permissions};
}

}  // namespace lastcall::workload::ecs
