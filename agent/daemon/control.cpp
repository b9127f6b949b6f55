#include "lastcall/daemon/control.hpp"

#include "lastcall/core/notices.hpp"
#include "lastcall/daemon/plan.hpp"
#include "lastcall/io/clock.hpp"

namespace lastcall::daemon {
namespace {

namespace event = core::event;

constexpr Duration max_within = std::chrono::days{365};

io::Reply reply(int status, const json::Value& body) { return {status, json::write(body), "application/json"}; }
io::Reply refuse(int status, std::string_view why) { return reply(status, json::object{{"error", why}}); }

io::Request post(const char* path, json::object body = {}, std::optional<Duration> within = {}) {
  if (within) body["within_ms"] = within->count();
  return {.method = "POST", .url = path, .body = json::write(body)};
}

io::Request post_drain(const char* path, const event::DrainRequested& drain) {
  return post(path, {{"as", json::from(drain.rehearse)}, {"reason", drain.reason}, {"user", drain.user}}, drain.within);
}

Result<event::DrainRequested> parse_drain(const json::Value& body, std::optional<Duration> within) {
  const event::DrainRequested drain{within, from_name<core::NoticeKind>(json::text(body, "/as")),
                                    json::text(body, "/reason"), json::text(body, "/user")};
  if (!json::at(body, "/as").is_null() && !can_rehearse(drain.rehearse))
    return fail(Cause::invalid, "only spot and scale-in can be rehearsed");
  if (drain.reason.size() > max_reason || drain.user.size() > max_reason)
    return fail(Cause::invalid, "the reason is longer than the limit of {} bytes", max_reason);
  return drain;
}

json::Value to_json(const ReloadReport& report) {
  return {{"version", 1},
          {"errors", json::from(report.errors)},
          {"changed", json::from(report.changed)},
          {"needs_restart", json::from(report.needs_restart)},
          {"warnings", json::from(report.warnings)},
          {"deferred", report.deferred}};
}

std::optional<std::string> refusal_of(const EventSink& sink, const ControlRequest& request) {
  if (std::holds_alternative<event::ResumeRequested>(request)) return core::resume_refusal(sink.state());
  const auto* drain = std::get_if<event::DrainRequested>(&request);
  return drain ? core::drain_refusal(sink.state(), *drain, sink.now().mono) : std::nullopt;
}

}  // namespace

io::Request encode_request(const ControlRequest& request) {
  return std::visit(
      core::Overloaded{
          [](control::Status status) {
            io::Request get{.url = "/status"};
            if (status.refresh) get.headers.emplace_back("Cache-Control: no-cache");
            return get;
          },
          [](control::Delaying) { return io::Request{.url = "/shutdown"}; },
          [](const control::Plan& plan) { return post_drain("/plan", plan.drain); },
          [](control::Reload) { return post("/reload"); },
          // A rehearsal has a path of its own, so that an older agent refuses it and does not drain for real.
          [](const event::DrainRequested& drain) { return post_drain(drain.rehearse ? "/rehearse" : "/drain", drain); },
          [](event::ResumeRequested) { return post("/resume"); },
          [](const event::ShutdownBegan& began) { return post("/shutdown", {{"detail", began.detail}}, began.delay); },
      },
      request);
}

Result<ControlRequest> parse_request(const io::Incoming& request) {
  const std::string& path = request.path;
  if (request.method == "GET" && path == "/status")
    return ControlRequest{control::Status{request.headers.contains("cache-control")}};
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
  if (path == "/plan" || path == "/drain" || path == "/rehearse") {
    const auto drain = parse_drain(*body, within);
    if (!drain) return drain.error();
    return path == "/plan" ? ControlRequest{control::Plan{*drain}} : ControlRequest{*drain};
  }
  if (path == "/reload") return ControlRequest{control::Reload{}};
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
    const json::Value made = co_await context.planner.plan(plan->drain);
    co_return reply(200, made);
  }
  if (std::holds_alternative<control::Reload>(*parsed)) {
    const ReloadReport report = co_await context.reloader.reload();
    co_await sink.until_published();
    co_return reply(200, to_json(report));
  }
  if (std::holds_alternative<control::Delaying>(*parsed)) {
    co_return reply(200, json::object{{"delaying", core::delays_shutdown(sink.state(), io::now().mono)}});
  }
  if (const auto why = refusal_of(sink, *parsed)) co_return refuse(409, *why);
  if (const auto* status = std::get_if<control::Status>(&*parsed); status && status->refresh)
    co_await context.host.refresh();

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
