#include "lastcall/daemon/control.hpp"

#include "lastcall/core/notices.hpp"
#include "lastcall/daemon/plan.hpp"
#include "lastcall/io/background.hpp"
#include "lastcall/io/clock.hpp"

namespace lastcall::daemon {
namespace {

namespace event = core::event;

constexpr Duration max_within = std::chrono::days{365};

io::Reply reply(int status, const json::Value& body) { return {status, json::write(body), "application/json"}; }
io::Reply refuse(int status, std::string_view why) { return reply(status, json::object{{"error", why}}); }

}  // namespace

io::Request encode_request(const ControlRequest& request) {
  const auto post = [](const char* path, std::optional<Duration> within = {}, std::string_view detail = "") {
    json::object body{{"detail", detail}};
    if (within) body["within_ms"] = within->count();
    return io::Request{.method = "POST", .url = path, .body = json::write(body)};
  };
  return std::visit(core::Overloaded{
                        [](control::Status) { return io::Request{.url = "/status"}; },
                        [](control::Delaying) { return io::Request{.url = "/shutdown"}; },
                        [&](control::Plan plan) { return post("/plan", plan.within); },
                        [&](event::DrainRequested drain) { return post("/drain", drain.within); },
                        [&](event::ResumeRequested) { return post("/resume"); },
                        [&](const event::ShutdownBegan& began) { return post("/shutdown", began.delay, began.detail); },
                    },
                    request);
}

Result<ControlRequest> parse_request(const io::Incoming& request) {
  const std::string& path = request.path;
  if (request.method == "GET" && path == "/status") return ControlRequest{control::Status{}};
  if (request.method == "GET" && path == "/shutdown") return ControlRequest{control::Delaying{}};
  if (request.method != "POST") return fail(Cause::absent, "no such request");

  const auto body = json::parse(request.body);
  if (!body) return body.error();
  if (!body->is_object()) return fail(Cause::invalid, "expected an object");
  std::optional<Duration> within;
  if (const json::Value& given = json::at(*body, "/within_ms"); !given.is_null()) {
    within = Duration{json::integer(given).value_or(-1)};
    if (within < Duration{} || within > max_within)
      return fail(Cause::invalid, "within_ms is not a duration of at most 365d");
  }
  if (path == "/plan") return ControlRequest{control::Plan{within}};
  if (path == "/drain") return ControlRequest{event::DrainRequested{within}};
  if (path == "/resume") return ControlRequest{event::ResumeRequested{}};
  if (path != "/shutdown") return fail(Cause::absent, "no such request");
  const std::string detail = json::text(*body, "/detail");
  if (!within || (detail != "poweroff" && detail != "reboot" && detail != "unknown"))
    return fail(Cause::invalid, "expected detail and within_ms");
  return ControlRequest{event::ShutdownBegan{detail, *within}};
}

Task<io::Reply> handle_request(ControlContext context, io::Incoming request) {
  EventSink& sink = context.sink;
  const auto parsed = parse_request(request);
  if (!parsed) co_return refuse(failed_as(parsed, Cause::absent) ? 404 : 400, parsed.error().message);

  if (const auto* plan = std::get_if<control::Plan>(&*parsed)) {
    const auto dry_runs = co_await context.workloads.dry_run();
    const std::function list = [hooks_dir = context.hooks_dir] { return describe_scripts(hooks_dir); };
    json::array scripts = co_await io::in_background(context.loop, list);
    co_return reply(200, describe_plan(sink.state(), dry_runs, std::move(scripts), plan->within, sink.now()));
  }
  if (std::holds_alternative<control::Delaying>(*parsed)) {
    co_return reply(200, json::object{{"delaying", core::delays_shutdown(sink.state(), io::now().mono)}});
  }
  if (std::holds_alternative<event::ResumeRequested>(*parsed)) {
    if (const auto why = core::resume_refusal(sink.state())) co_return refuse(409, *why);
  }
  std::visit(
      [&]<class T>(const T& given) {
        if constexpr (std::is_constructible_v<core::Event, T>) sink.feed(given);
      },
      *parsed);
  // Reply only once the request is saved, so that it survives a crash.
  const json::Value status = report::to_json(sink.snapshot());
  co_await sink.until_saved();
  co_return reply(200, status);
}

}  // namespace lastcall::daemon
