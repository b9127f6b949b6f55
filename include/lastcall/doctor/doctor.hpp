#pragma once

#include "lastcall/doctor/service_environment.hpp"
#include "lastcall/workload/descriptor.hpp"

namespace lastcall::doctor {

using workload::Clients;
using workload::Finding;
using workload::Findings;
using workload::Grade;

/// What the command has learned about the service, before any check.
struct Service {
  ServiceEnvironment environment;
  Result<json::Value> status;  ///< the running agent's
};

/// Runs every check of this host and its group concurrently, and changes nothing. With `send_test`, each receiver
/// gets a test report.
Task<Findings> run_checks(Clients& clients, const config::Config& config, Service service, bool send_test);

/// Checks only that group, from any machine.
Task<Findings> run_group_checks(Clients& clients, const config::Config& config, std::string group);

// Their parts.
Finding check_configuration(const config::Config& config);
Findings check_environment(const ServiceEnvironment& environment, const aws::Environment& aws);
Findings check_hooks(const config::Config& config);
Finding check_service(const config::Config& config, const Result<json::Value>& status);
Task<Findings> check_mounts(io::Bus& bus);
Findings check_other_handlers();
Findings check_second_agent(const config::Config& config);
Task<Findings> check_metadata(aws::Instance& instance);
Task<Findings> check_event_bus(aws::Api& api, std::string bus);
/// It ignores the receivers' filters.
Task<Findings> send_test_reports(Clients& clients, const config::Config& config, std::string group);

/// The group or fleet, and the permissions that its lifecycle hooks need. `idle` says that a drain has nothing to do.
Task<Findings> check_own_capacity(aws::Api& api, const config::Config& config, bool ecs, bool idle);
Task<Findings> check_named_group(aws::Api& api, const config::Config& config, std::string group);

}  // namespace lastcall::doctor
