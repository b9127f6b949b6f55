#include "lastcall/aws/eventbridge.hpp"

#include "lastcall/io/text.hpp"

namespace lastcall::aws::eventbridge {
namespace {

/// Empty for a name.
std::string region_of_bus(const std::string& bus) {
  const std::vector<std::string> parts = io::split(bus, ':');
  return parts.size() > 3 ? parts[3] : "";
}

/// A request that succeeds can still have an entry that failed. Only the codes that AWS calls final are not retried.
Failure entry_failure(const json::Value& entry) {
  const std::string code = io::printable(json::text(entry, "/ErrorCode"), 100);
  if (code.starts_with("AccessDenied") || code.starts_with("NotAuthorized")) return access_denied("AccessDenied");
  if (code.empty()) return fail(Cause::transient, "the reply names no event");
  const bool final = code.starts_with("Invalid") || code == "MalformedDetail" || code == "RedactionFailure";
  return {final ? Cause::invalid : Cause::transient,
          fmt::format("{}: {}", code, io::printable(json::text(entry, "/ErrorMessage"), 300)), code};
}

}  // namespace

Task<Result<>> put_event(Api& api, std::string bus, std::string detail_type, std::string detail) {
  const json::object entry{{"EventBusName", bus}, {"Source", source}, {"DetailType", detail_type}, {"Detail", detail}};
  const json::Value input(json::object{{"Entries", json::array(1, entry)}});
  const std::string region = region_of_bus(bus);
  const auto output = co_await api.invoke(service::eventbridge, "PutEvents", input, Priority::read, region);
  const json::Value result = output ? json::at(*output, "/Entries/0") : json::Value{};
  if (json::text(result, "/ErrorCode").empty() && !json::text(result, "/EventId").empty()) co_return success;
  Failure failure = output ? entry_failure(result).about("events:PutEvents") : output.error();
  if (failure.code.starts_with("AccessDenied") && !region.empty())
    failure.message += ". A bus in another account must allow it too";
  co_return failure;
}

Task<Result<>> find_bus(Api& api, std::string bus) {
  const json::Value input(json::object{{"Name", bus}});
  const std::string region = region_of_bus(bus);
  const auto output = co_await api.invoke(service::eventbridge, "DescribeEventBus", input, Priority::read, region);
  co_return without_value(output);
}

}  // namespace lastcall::aws::eventbridge
