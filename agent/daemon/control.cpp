#include "lastcall/daemon/control.hpp"

#include <unistd.h>

#include "lastcall/core/notices.hpp"
#include "lastcall/daemon/plan.hpp"
#include "lastcall/io/background.hpp"
#include "lastcall/io/clock.hpp"

namespace lastcall::daemon {
namespace {

namespace event = core::event;

constexpr Duration longest = std::chrono::days{365};

io::Reply reply(int status, const json::Value& body) { return {status, json::write(body), "application/json"}; }
io::Reply refuse(int status, std::string_view why) { return reply(status, json::object{{"error", why}}); }

io::Request request_for(const Order& order) {
  const auto post = [](const char* path, std::optional<Duration> within = {}, std::string_view detail = "") {
    json::object body{{"detail", detail}};
    if (within) body["within_ms"] = within->count();
    return io::Request{.method = "POST", .url = path, .body = json::write(body)};
  };
  return std::visit(core::Cases{
                        [](order::Status) { return io::Request{.url = "/status"}; },
                        [](order::Delaying) { return io::Request{.url = "/shutdown"}; },
                        [&](order::Plan plan) { return post("/plan", plan.within); },
                        [&](event::DrainRequested drain) { return post("/drain", drain.within); },
                        [&](event::ResumeRequested) { return post("/resume"); },
                        [&](const event::ShutdownBegan& began) { return post("/shutdown", began.delay, began.detail); },
                    },
                    order);
}

}  // namespace

Result<Order> parse_order(const io::Incoming& request) {
  const std::string& path = request.path;
  if (request.method == "GET" && path == "/status") return Order{order::Status{}};
  if (request.method == "GET" && path == "/shutdown") return Order{order::Delaying{}};
  if (request.method != "POST") return fail(Cause::absent, "no such order");

  const auto body = json::parse(request.body);
  if (!body) return body.error();
  if (!body->is_object()) return fail(Cause::invalid, "expected an object");
  std::optional<Duration> within;
  if (const json::Value& given = json::at(*body, "/within_ms"); !given.is_null()) {
    within = Duration{json::integer(given).value_or(-1)};
    if (within < Duration{} || within > longest)
      return fail(Cause::invalid, "within_ms is not a duration of at most 365d");
  }
  if (path == "/plan") return Order{order::Plan{within}};
  if (path == "/drain") return Order{event::DrainRequested{within}};
  if (path == "/resume") return Order{event::ResumeRequested{}};
  if (path != "/shutdown") return fail(Cause::absent, "no such order");
  const std::string detail = json::text(*body, "/detail");
  if (!within || (detail != "poweroff" && detail != "reboot" && detail != "unknown"))
    return fail(Cause::invalid, "expected detail and within_ms");
  return Order{event::ShutdownBegan{detail, *within}};
}

Task<io::Reply> answer_order(EventSink& sink, WorkloadRunner& workloads, workload::Host& host, io::Incoming request) {
  const auto order = parse_order(request);
  if (!order) co_return refuse(failed_as(order, Cause::absent) ? 404 : 400, order.error().message);

  if (const auto* plan = std::get_if<order::Plan>(&*order)) {
    const auto surveys = co_await workloads.survey();
    const std::function list = [hooks_dir = host.config.hooks_dir] { return describe_scripts(hooks_dir); };
    json::array scripts = co_await io::in_background(host.loop, list);
    co_return reply(200, describe_plan(sink.state(), surveys, std::move(scripts), plan->within, sink.now()));
  }
  if (std::holds_alternative<order::Delaying>(*order)) {
    co_return reply(200, json::object{{"delaying", core::delays_shutdown(sink.state(), io::now().mono)}});
  }
  if (std::holds_alternative<event::ResumeRequested>(*order)) {
    if (const auto why = core::resume_refusal(sink.state())) co_return refuse(409, *why);
  }
  std::visit(
      [&]<class T>(const T& given) {
        if constexpr (std::is_constructible_v<core::Event, T>) sink.feed(given);
      },
      *order);
  // What the caller is told survives a crash.
  const json::Value status = report::to_json(sink.snapshot());
  co_await sink.until_saved();
  co_return reply(200, status);
}

Task<Result<json::Value>> send_order(io::HttpClient& http, io::Path socket, Order order) {
  if (access(socket.c_str(), W_OK) != 0 && errno == EACCES)
    co_return fail(Cause::denied, "{}: permission denied; run this as root", socket.native());
  const io::SocketName name{socket};
  io::Request request = request_for(order);
  request.url.insert(0, "http://lastcall");
  request.unix_socket = name.text();
  request.direct = true;
  request.limit = std::size_t{64} * 1024 * 1024;
  request.timeout = std::holds_alternative<order::Plan>(order) ? 150s : 10s;

  const auto response = co_await http.send(std::move(request));
  if (response.error().code == io::connection_refused || (!response && !io::exists(socket))) {
    co_return fail(Cause::absent,
                   "the agent is not running (nothing answers at {}); start it with: systemctl start lastcall",
                   socket.native());
  }
  if (!response) co_return response.error().about("the agent");
  auto body = json::parse(response->body);
  if (body && !response->ok()) co_return Failure{Cause::blocked, json::text(*body, "/error")};
  co_return body;
}

}  // namespace lastcall::daemon
