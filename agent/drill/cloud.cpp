#include "lastcall/drill/cloud.hpp"

#include "lastcall/io/dates.hpp"
#include "lastcall/io/json.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::drill {
namespace {

constexpr const char* token = "drill-token";
constexpr const char* instance_id = "i-0123456789abcdef0";

std::string parameter(std::string_view form, std::string_view name) {
  for (const std::string& pair : io::split(form, '&')) {
    if (pair.starts_with(fmt::format("{}=", name))) return pair.substr(name.size() + 1);
  }
  return {};
}

io::Reply error(std::string_view code, std::string_view message) {
  return {
      400,
      fmt::format("<ErrorResponse><Error><Code>{}</Code><Message>{}</Message></Error></ErrorResponse>", code, message),
      "text/xml"};
}

}  // namespace

void Cloud::interrupt(WallTime at) {
  notices_["spot/instance-action"] = json::write({{"action", "terminate"}, {"time", to_text(at)}});
}

void Cloud::recommend_rebalance(WallTime at) {
  notices_["events/recommendations/rebalance"] = json::write(json::object{{"noticeTime", to_text(at)}});
}

void Cloud::schedule_reboot(WallTime at) {
  const json::object event{{"EventId", "instance-event-0123456789abcdef0"},
                           {"Code", "system-reboot"},
                           {"State", "active"},
                           {"NotBefore", io::format_time(at, "%d %b %Y %H:%M:%S GMT")}};
  notices_["events/maintenance/scheduled"] = json::write(json::array(1, event));
}

void Cloud::scale_in() {
  notices_["autoscaling/target-lifecycle-state"] = "Terminated";
  state_ = "Terminating:Wait";
}

io::Reply Cloud::answer(const io::Incoming& request) {
  if (request.path.starts_with("/latest/")) return metadata(request);
  if (!request.headers.contains("authorization"))
    return error("MissingAuthenticationToken", "the request is not signed");
  return autoscaling(request.body);
}

io::Reply Cloud::metadata(const io::Incoming& request) const {
  if (request.path == "/latest/api/token") return {200, token};
  const auto given = request.headers.find("x-aws-ec2-metadata-token");
  if (given == request.headers.end() || given->second != token) return {401};
  if (request.path == "/latest/dynamic/instance-identity/document") {
    return {200, json::write({{"instanceId", instance_id},
                              {"instanceType", "m7g.large"},
                              {"region", "us-east-1"},
                              {"availabilityZone", "us-east-1a"}})};
  }
  std::map<std::string, std::string> paths = notices_;
  paths["instance-life-cycle"] = "spot";
  paths["iam/security-credentials/"] = "drill";
  paths["iam/security-credentials/drill"] = json::write({{"Code", "Success"},
                                                         {"AccessKeyId", "DRILL"},
                                                         {"SecretAccessKey", "drill"},
                                                         {"Token", "drill"},
                                                         {"Expiration", "9999-01-01T00:00:00Z"}});
  for (const auto& [path, body] : paths) {
    if (request.path == "/latest/meta-data/" + path) return {200, body};
  }
  return {404};
}

io::Reply Cloud::autoscaling(std::string_view form) {
  const std::string action = parameter(form, "Action");
  const auto result = [&](std::string_view inside) {
    return io::Reply{200, fmt::format("<{0}Response><{0}Result>{1}</{0}Result></{0}Response>", action, inside),
                     "text/xml"};
  };
  if (action == "DescribeAutoScalingInstances") {
    return result(fmt::format(
        "<AutoScalingInstances><member><InstanceId>{}</InstanceId><AutoScalingGroupName>web</AutoScalingGroupName>"
        "<LifecycleState>{}</LifecycleState></member></AutoScalingInstances>",
        instance_id, state_));
  }
  if (action == "DescribeLifecycleHooks") {
    const auto hook = [&](std::string_view name, std::string_view transition) {
      return fmt::format(
          "<member><LifecycleHookName>{}</LifecycleHookName><LifecycleTransition>autoscaling:EC2_INSTANCE_{}</"
          "LifecycleTransition>"
          "<HeartbeatTimeout>3</HeartbeatTimeout><GlobalTimeout>{}</GlobalTimeout></member>",
          name, transition, hook_limit_ / 1s);
    };
    return result(fmt::format("<LifecycleHooks>{}{}</LifecycleHooks>", hook("lastcall-launch", "LAUNCHING"),
                              hook("lastcall-terminate", "TERMINATING")));
  }
  const bool launching = parameter(form, "LifecycleHookName") == "lastcall-launch";
  if (state_ != (launching ? "Pending:Wait" : "Terminating:Wait"))
    return error("ValidationError", "No active Lifecycle Action found");
  if (action == "CompleteLifecycleAction") {
    state_ = launching && parameter(form, "LifecycleActionResult") == "CONTINUE" ? "InService" : "Terminating:Proceed";
  }
  return result("");
}

}  // namespace lastcall::drill
