#include "lastcall/aws/elb.hpp"

#include "lastcall/io/text.hpp"

namespace lastcall::aws::elb {
namespace {

Task<Result<json::Value>> call(Api& api, std::string action, const std::string& group,
                               const std::vector<Target>& targets, Priority priority) {
  Parameters parameters{{"TargetGroupArn", group}};
  for (int number = 0; const Target& target : targets) {
    parameters.emplace_back(fmt::format("Targets.member.{}.Id", ++number), target.id);
    if (target.port > 0)
      parameters.emplace_back(fmt::format("Targets.member.{}.Port", number), std::to_string(target.port));
    if (!target.zone.empty())
      parameters.emplace_back(fmt::format("Targets.member.{}.AvailabilityZone", number), target.zone);
    if (!target.quic_server_id.empty())
      parameters.emplace_back(fmt::format("Targets.member.{}.QuicServerId", number), target.quic_server_id);
  }
  return api.query(service::elb, std::move(action), std::move(parameters), priority);
}

}  // namespace

Result<std::vector<TargetHealth>> read_health(const json::Value& result, const std::string& group) {
  if (json::at(result, "/TargetHealthDescriptions").is_null())
    return fail(Cause::invalid, "the reply lists no TargetHealthDescriptions");
  std::vector<TargetHealth> targets;
  for (const json::Value& entry : json::list(result, "/TargetHealthDescriptions")) {
    targets.push_back(
        {{group, json::text(entry, "/Target/Id"), io::parse_integer(json::text(entry, "/Target/Port")).value_or(0),
          json::text(entry, "/Target/AvailabilityZone") == "all" ? "all" : "",
          json::text(entry, "/Target/QuicServerId")},
         json::text(entry, "/TargetHealth/State"),
         json::text(entry, "/TargetHealth/Reason") != "Target.NotRegistered"});
  }
  return targets;
}

Task<Result<std::vector<TargetHealth>>> describe(Api& api, std::string group, std::vector<Target> only) {
  const auto result = co_await call(api, "DescribeTargetHealth", group, only, Priority::read);
  if (!result) co_return result.error();
  co_return read_health(*result, group);
}

Task<Result<>> deregister(Api& api, std::vector<Target> targets) {
  co_return without_value(co_await call(api, "DeregisterTargets", targets.at(0).group, targets, Priority::write));
}

Task<Result<>> register_again(Api& api, std::vector<Target> targets) {
  co_return without_value(co_await call(api, "RegisterTargets", targets.at(0).group, targets, Priority::write));
}

Task<Result<Duration>> deregistration_delay(Api& api, std::string group) {
  const std::vector<Target> none;
  const auto result = co_await call(api, "DescribeTargetGroupAttributes", group, none, Priority::read);
  if (!result) co_return result.error();
  for (const json::Value& attribute : json::list(*result, "/Attributes")) {
    const auto seconds = io::parse_integer(json::text(attribute, "/Value"));
    if (json::text(attribute, "/Key") == "deregistration_delay.timeout_seconds" && seconds)
      co_return std::chrono::seconds{std::clamp<std::int64_t>(*seconds, 0, 3600)};
  }
  co_return fail(Cause::invalid, "the reply has no deregistration delay");
}

std::string group_name(std::string_view arn) {
  const std::vector<std::string> parts = io::split(arn, '/');
  return parts.size() > 1 ? parts[1] : parts.at(0);
}

}  // namespace lastcall::aws::elb
