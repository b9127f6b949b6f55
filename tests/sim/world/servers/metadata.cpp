#include "world/servers/metadata.hpp"

#include "lastcall/io/dates.hpp"

namespace lastcall::sim {

Metadata::Metadata(Timeline& timeline) : Server(timeline, "metadata", 15s) {
  set_latency(1ms);
  traced_ = false;  // three polls a second would bury everything else
  date_error_ = [this] { return date_error + std::exchange(next_date_error, {}); };
}

void Metadata::interrupt(Duration in, std::string action) {
  timeline_.trace("**", "Spot notice: {} in {}", action, roughly(in));
  spot = {std::move(action), std::chrono::floor<std::chrono::seconds>(timeline_.wall() + in)};
}

void Metadata::schedule(std::string code, Duration in, std::optional<WallTime> not_after) {
  timeline_.trace("**", "maintenance: {} in {}", code, roughly(in));
  maintenance = {
      {"event-1", std::move(code), std::chrono::floor<std::chrono::seconds>(timeline_.wall() + in), not_after}};
}

void Metadata::answer_once(std::string_view path, std::string body) {
  timeline_.trace("**", "the next reply for {} is {}", path, body);
  once_[std::string{path}] = std::move(body);
}

void Metadata::hide_role(Duration length) {
  timeline_.trace("**", "the role is missing for {}", roughly(length));
  role_hidden_until_ = timeline_.now() + length;
  record_trouble(role_hidden_until_);
}

std::string Metadata::spot_body(const core::Interruption& notice) {
  return json::write({{"action", notice.action}, {"time", to_text(notice.time)}});
}

std::string Metadata::schedule_body() const {
  constexpr const char* format = "%d %b %Y %T GMT";
  json::array events;
  for (const core::ScheduledEvent& event : maintenance) {
    json::object entry{{"EventId", event.id},
                       {"Code", event.code},
                       {"State", "active"},
                       {"NotBefore", io::format_time(event.not_before, format)}};
    if (event.not_after) entry["NotAfter"] = io::format_time(*event.not_after, format);
    events.push_back(std::move(entry));
  }
  return json::write(events);
}

std::optional<std::string> Metadata::body_of(std::string_view path) const {
  if (path == spot_path && spot) return spot_body(*spot);
  if (path == target_path) return target;
  if (path == rebalance_path && rebalance) return json::write(json::object{{"noticeTime", to_text(*rebalance)}});
  if (path == maintenance_path) return schedule_body();
  if (path == "/latest/meta-data/instance-life-cycle") return "spot";
  if (path == identity_path) {
    return json::write({{"instanceId", instance_id},
                        {"region", "eu-west-1"},
                        {"availabilityZone", "eu-west-1a"},
                        {"instanceType", "m7i.large"},
                        {"privateIp", "192.0.2.1"},
                        {"pendingTime", to_text(pending_time)}});
  }
  if (timeline_.now() < role_hidden_until_) return std::nullopt;
  if (path == role_path) return "role";
  if (path != credentials_path) return std::nullopt;
  return json::write({{"Code", "Success"},
                      {"AccessKeyId", "key"},
                      {"SecretAccessKey", "secret"},
                      {"Token", "session"},
                      {"Expiration", to_text(timeline_.wall() + 6h)}});
}

std::optional<io::Response> Metadata::handle(const CallPtr& call) {
  const std::string token = std::to_string(token_);
  if (call->method == "PUT") {
    ++tokens_issued;
    return io::Response{200, token};
  }
  if (call->header("X-aws-ec2-metadata-token") != token) return error(401);
  if (const auto once = once_.extract(call->path)) return io::Response{200, once.mapped()};
  std::optional<std::string> body = body_of(call->path);
  return body ? io::Response{200, std::move(*body)} : error(404);
}

}  // namespace lastcall::sim
