#pragma once

#include "lastcall/aws/api.hpp"

namespace lastcall::aws::ecs {

struct Registration {
  std::string cluster;
  std::string container_instance;  ///< its ARN
};

struct LocalTask {
  std::string arn;
  std::string family;
  bool stopping = false;
  std::vector<std::string> container_ids{};  ///< the engine's
};

/// What only the ECS API knows about a task.
struct TaskState {
  std::string arn;
  std::string service;        ///< empty for a standalone task
  bool deactivating = false;  ///< it is leaving its load balancers, and gets no signal until that is over
  bool stop_requested = false;
};

struct ServiceState {
  std::string name;
  bool daemon = false;
};

// From the ECS agent on this host, which needs no permission and counts against no quota.

/// Fails as absent while the agent has not registered.
Task<Result<Registration>> registration(io::HttpClient& http, std::string endpoint);
/// Those that have not stopped.
Task<Result<std::vector<LocalTask>>> local_tasks(io::HttpClient& http, std::string endpoint);

Result<Registration> parse_registration(std::string_view body);
Result<std::vector<LocalTask>> parse_tasks(std::string_view body);

// From the ECS API. The `code` of a failure that came in a 200 is its reason, such as MISSING.

Task<Result<std::string>> status(Api& api, Registration of);
Task<Result<>> set_status(Api& api, Registration of, std::string status);
/// Those that ECS does not know are left out.
Task<Result<std::vector<TaskState>>> describe_tasks(Api& api, std::string cluster, std::vector<std::string> tasks);
Task<Result<std::vector<ServiceState>>> describe_services(Api& api, std::string cluster,
                                                          std::vector<std::string> names);
Task<Result<>> stop_task(Api& api, std::string cluster, std::string task, std::string reason);

}  // namespace lastcall::aws::ecs
