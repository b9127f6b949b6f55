#include "lastcall/aws/metadata.hpp"

#include "lastcall/io/dates.hpp"
#include "lastcall/io/json.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::aws {
namespace {

/// These values end up in hook variables, host names and ids, so only what AWS would send is accepted.
bool is_word(std::string_view text) { return io::made_of(text, "-_", 64); }

Failure lacks(std::string_view field) { return fail(Cause::invalid, "the reply has no usable {}", field); }

void add_entry(const json::Value& entry, core::Schedule& schedule) {
  const std::string id = json::text(entry, "/EventId");
  const std::string code = json::text(entry, "/Code");
  const std::string state = io::lower(json::text(entry, "/State"));
  if (state == "completed" || state == "canceled" || state == "cancelled") return;
  const auto not_before = io::parse_http_time(json::text(entry, "/NotBefore"));
  if (!is_word(id) || !is_word(code) || !not_before) return schedule.unreadable.push_back(is_word(id) ? id : "");
  auto not_after = io::parse_http_time(json::text(entry, "/NotAfter"));
  if (not_after < not_before) not_after.reset();
  schedule.active.push_back({id, code, *not_before, not_after});
}

}  // namespace

Result<core::Interruption> parse_interruption(std::string_view body) {
  const auto value = json::parse(body);
  if (!value) return value.error();
  const std::string action = json::text(*value, "/action");
  const auto time = io::parse_iso_time(json::text(*value, "/time"));
  if (!is_word(action)) return lacks("action");
  if (!time) return lacks("time");
  return core::Interruption{action, *time};
}

Result<WallTime> parse_rebalance(std::string_view body) {
  const auto value = json::parse(body);
  if (!value) return value.error();
  if (const auto time = io::parse_iso_time(json::text(*value, "/noticeTime"))) return *time;
  return lacks("noticeTime");
}

Result<core::TargetState> parse_target_state(std::string_view body) {
  const core::TargetState state = from_name<core::TargetState>(io::trim(body)).value_or(core::TargetState::none);
  if (state == core::TargetState::none) return lacks("target state");
  return state;
}

Result<core::Schedule> parse_schedule(std::string_view body) {
  const auto value = json::parse(body);
  if (!value) return value.error();
  if (!value->is_array()) return lacks("list of events");
  core::Schedule schedule;
  for (const json::Value& entry : value->get_array()) add_entry(entry, schedule);
  return schedule;
}

Result<Identity> parse_identity(std::string_view body) {
  const auto value = json::parse(body);
  if (!value) return value.error();
  const auto field = [&](const char* pointer) {
    std::string text = json::text(*value, pointer);
    return io::made_of(text, "-_.:", 64) ? text : std::string{};
  };
  Identity identity{field("/instanceId"),       field("/region"),
                    field("/availabilityZone"), field("/accountId"),
                    field("/instanceType"),     field("/architecture"),
                    field("/privateIp"),        io::parse_iso_time(json::text(*value, "/pendingTime"))};
  if (!is_word(identity.instance_id)) return lacks("instanceId");
  if (!is_word(identity.region)) return lacks("region");
  return identity;
}

Result<Credentials> parse_credentials(std::string_view body) {
  const auto value = json::parse(body);
  if (!value) return value.error();
  if (const std::string code = json::text(*value, "/Code"); code != "Success") {
    if (!is_word(code)) return lacks("Code");
    return fail(Cause::transient, "EC2 could not assume the instance role ({}); check the role's trust policy", code);
  }
  Credentials credentials{json::text(*value, "/AccessKeyId"), json::text(*value, "/SecretAccessKey"),
                          json::text(*value, "/Token"), io::parse_iso_time(json::text(*value, "/Expiration"))};
  if (!io::made_of(credentials.key_id, "-_") || credentials.secret.empty() || !credentials.expires)
    return lacks("credentials");
  return credentials;
}

}  // namespace lastcall::aws
