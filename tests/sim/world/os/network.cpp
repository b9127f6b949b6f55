#include "lastcall/io/systemd.hpp"
#include "world/host/host.hpp"

// HTTP, the bus and the control socket, as calls to the World's servers.

namespace lastcall::io {
namespace {

/// As sd-bus has it.
constexpr Duration bus_timeout = 25s;

/// The client's end of a call. Destroying it hangs up.
class Connection {
 public:
  Connection(Loop& loop, sim::Call request)
      : call(std::make_shared<sim::Call>(std::move(request))),
        progress(loop),
        timeline_(sim::AgentProcess::current().host.timeline) {
    call->sent = timeline_.now();
    call->wake = [this] { progress.set(); };
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { call->closed = timeline_.now(); }

  sim::CallPtr call;
  AsyncEvent progress;

 private:
  sim::Timeline& timeline_;
};

Task<Result<Response>> round_trip(sim::Server& server, sim::Call request, Duration timeout,
                                  std::function<bool(std::string_view)> stream) {
  sim::AgentProcess& process = sim::AgentProcess::current();
  const Duration began = process.steady_time();
  Connection connection{process.loop, std::move(request)};
  sim::Call& call = *connection.call;
  const sim::AgentProcess::Timer timer{began + timeout, [&connection] { connection.progress.set(); }};
  if (!process.dead) server.receive(connection.call);
  while (!call.reply) {
    co_await connection.progress.wait();
    connection.progress.clear();
    for (; !call.chunks.empty(); call.chunks.pop_front()) {
      if (!stream(call.chunks.front())) co_return Response{200};
    }
    if (!call.reply && timer.fired()) co_return no_answer();
  }
  Result<Response> reply = std::move(*call.reply);
  if (!reply) co_return reply;
  reply->took = process.steady_time() - began;
  if (stream && reply->status == 200) stream(std::exchange(reply->body, {}));
  co_return reply;
}

class SignalQueue final : public Subscription {
 public:
  SignalQueue(Loop& loop, const Member& signal) : connection_(loop, {"AddMatch", signal.name}) {
    sim::AgentProcess::current().host.systemd.subscribe(connection_.call);
  }

  Task<> wait() override {
    connection_.progress.clear();
    if (connection_.call->chunks.empty()) co_await connection_.progress.wait();
  }

  Task<std::optional<Message>> take() override {
    auto& chunks = connection_.call->chunks;
    if (chunks.empty()) co_return std::nullopt;
    Message message{*json::parse(chunks.front())};
    chunks.pop_front();
    co_return message;
  }

  [[nodiscard]] bool lost() const override { return false; }

 private:
  Connection connection_;
};

using OnReply = std::function<void(const Reply&)>;

Task<> answer_command(Handler handler, Incoming request, OnReply on_reply) {
  Task<Reply> answering = handler(std::move(request));
  const Reply reply = co_await std::move(answering);
  if (on_reply && !sim::AgentProcess::current().dead) on_reply(reply);
}

Task<> accept_commands(Scope& scope, Handler handler) {
  sim::AgentProcess& process = sim::AgentProcess::current();
  AsyncEvent arrived{process.loop};
  std::vector<std::pair<Incoming, OnReply>> queue;
  process.control_socket = [&](Incoming request, OnReply on_reply) {
    queue.emplace_back(std::move(request), std::move(on_reply));
    arrived.set();
  };
  const std::shared_ptr<void> close_socket{nullptr, [&process](void* /*none*/) { process.control_socket = nullptr; }};
  for (;;) {
    co_await arrived.wait();
    arrived.clear();
    for (auto& [request, on_reply] : std::exchange(queue, {})) scope.spawn(answer_command(handler, request, on_reply));
  }
}

Task<Result<Response>> poll(sim::Server& server, sim::Call call, Duration timeout, Repeat repeat) {
  for (;;) {
    Result<Response> response = co_await round_trip(server, call, timeout, nullptr);
    const auto next = response ? repeat(*response) : std::nullopt;
    if (!next) co_return response;
    co_await sleep_until(*next);
  }
}

}  // namespace

HttpClient::HttpClient(Loop& loop) : loop_(loop) {}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): the real one uses its members
Task<Result<Response>> HttpClient::send(Request request) {
  const std::size_t path = request.url.find('/', std::string_view{"http://"}.size());
  sim::Server& server = *sim::AgentProcess::current().host.servers.at(
      request.unix_socket.empty() ? request.url.substr(0, path) : request.unix_socket);
  sim::Call call{std::move(request.method), request.url.substr(path), std::move(request.headers),
                 std::move(request.body)};
  if (request.repeat) return poll(server, std::move(call), request.timeout, std::move(request.repeat));
  return round_trip(server, std::move(call), request.timeout, std::move(request.stream));
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): the real one uses its members
Task<Result<Message>> Bus::call(Member method, std::vector<std::string> arguments) {
  sim::Systemd& server = sim::AgentProcess::current().host.systemd;
  const sim::Call request{method.name, method.path, {}, json::write(json::from(arguments))};
  const auto reply = co_await round_trip(server, request, bus_timeout, nullptr);
  if (!reply) co_return reply.error().about("systemd");
  if (reply->status == 404) co_return Failure{Cause::absent, "no such unit", std::string{systemd::no_such_unit}};
  if (!reply->ok()) co_return reply->failure().about("systemd");
  Message message{*json::parse(reply->body)};
  if (method.name == "Inhibit") message.descriptor = std::make_shared<const Fd>(++server.locks);
  co_return message;
}

Result<std::unique_ptr<Subscription>> Bus::subscribe(const Member& signal) {
  return std::unique_ptr<Subscription>{std::make_unique<SignalQueue>(loop_, signal)};
}

Result<Fd> listen_at(const Path& /*socket*/) { return Fd{}; }

void serve(Scope& scope, Fd /*listener*/, Handler handler) { scope.spawn(accept_commands(scope, std::move(handler))); }

Result<std::uint16_t> serve(Scope& /*scope*/, const Address& /*address*/, Handler /*handler*/) {
  return fail(Cause::denied, "the simulation has no TCP listener");
}

}  // namespace lastcall::io
