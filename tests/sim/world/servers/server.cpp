#include "world/servers/server.hpp"

#include "lastcall/io/text.hpp"

namespace lastcall::sim {

std::string Call::header(std::string_view name) const {
  for (const std::string& line : headers) {
    if (line.starts_with(name)) return line.substr(name.size() + 2);
  }
  return "";
}

std::string Call::parameter(std::string_view name) const {
  const std::size_t query = path.find('?');
  for (const std::string& pair : io::split(query == std::string::npos ? body : path.substr(query + 1), '&')) {
    if (pair.starts_with(name) && pair[name.size()] == '=') return pair.substr(name.size() + 1);
  }
  return "";
}

void Server::set_fault(Fault fault, int percent) {
  if (down() || fault != Fault::none) record_trouble(timeline_.now() + latency());
  fault_ = fault;
  fault_percent_ = percent;
  timeline_.trace("**", "{} {} ({}% of calls)", name_, fault, percent);
}

void Server::set_latency(Duration before, Duration after) {
  latency_settled_ = std::max(latency_settled_, timeline_.now() + latency());
  if (down() || before + after > max_latency_) record_trouble(latency_settled_);
  before_ = before;
  after_ = after;
  if (timeline_.now() > 0s || latency() > 20ms)
    timeline_.trace("**", "{} takes {} and {}", name_, to_text(before), to_text(after));
}

void Server::record_trouble(Duration until) {
  first_trouble_ = std::min(first_trouble_, timeline_.now());
  last_trouble_ = std::max(last_trouble_, until);
}

Duration Server::recovered(Duration max_backoff) const {
  if (down()) return never;
  Duration last = last_trouble_;
  for (const CallPtr& call : lost_) last = std::max(last, call->closed);
  if (last == long_ago) return latency_settled_;
  // A pause that doubles is never much longer than the trouble has lasted.
  const Duration pause = std::max(std::min(max_backoff, last - first_trouble_ + 2s), retry_after.value_or(0s));
  return std::max(latency_settled_, last + pause);
}

void Server::receive(const CallPtr& call) {
  ++calls;
  if (on_request) on_request(*call);
  const Fault fault = fault_ != Fault::none && timeline_.chance(fault_percent_) ? fault_ : Fault::none;
  if (fault == Fault::refuses)
    return send_reply(call, Failure{Cause::transient, "connection refused", std::string{io::connection_refused}});
  if (fault == Fault::hangs || fault == Fault::loses_replies) lose(call);
  if (fault != Fault::hangs) timeline_.after(delay(before_), [this, call, fault] { serve(call, fault); });
}

void Server::serve(const CallPtr& call, Fault fault) {
  if (!call->open()) {
    if (traced_) timeline_.trace(name_, "{}: the client has hung up", describe(*call));
    return;
  }
  std::optional<io::Response> response;
  if (fault == Fault::errors) {
    response = error(500);
  } else if (fault == Fault::throttles) {
    response = error(429);
    response->retry_after = retry_after;
  } else if (fault == Fault::denies) {
    response = error(403);
    last_denial = timeline_.now();
  } else {
    response = handle(call);
  }
  if (traced_ && timeline_.tracing) {
    timeline_.trace(name_, "{}: {}{}", describe(*call), response ? std::to_string(response->status) : "open",
                    call->lost ? ", but the reply is lost" : "");
  }
  if (!response) return;
  response->date = std::chrono::floor<std::chrono::seconds>(timeline_.wall() + (date_error_ ? date_error_() : 0s));
  send_reply(call, std::move(*response));
}

void Server::lose(const CallPtr& call) {
  call->lost = true;
  record_trouble(timeline_.now());
  std::erase_if(lost_, [this](const CallPtr& old) {
    if (!old->open()) record_trouble(old->closed);
    return !old->open();
  });
  lost_.push_back(call);
}

void Server::deliver(const CallPtr& call, std::function<void()> arrive) {
  if (call->lost) return;
  call->last_arrival = std::max(call->last_arrival, timeline_.now() + delay(after_));
  timeline_.after(call->last_arrival - timeline_.now(), [call, arrive = std::move(arrive)] {
    if (!call->open()) return;
    arrive();
    call->wake();
  });
}

void Server::send_chunk(const CallPtr& call, std::string chunk) {
  deliver(call, [call, chunk = std::move(chunk)] { call->chunks.push_back(chunk); });
}

void Server::send_reply(const CallPtr& call, Result<io::Response> reply) {
  deliver(call, [this, call, reply = std::move(reply)]() mutable {
    if (reply && on_reply) on_reply(*call, *reply);
    call->reply = std::move(reply);
  });
}

void Server::record(Op op, std::string object, const Call& call, Duration grace) {
  timeline_.record({op, std::move(object), call.sent, grace});
}

io::Response QueryServer::error(int status) const {
  if (status == 429) return error(400, "Throttling", "Rate exceeded");
  return status == 403 ? error(403, "AccessDenied", "not authorized") : error(status, "InternalFailure", "");
}

io::Response QueryServer::error(int status, std::string_view code, std::string_view message) {
  return {status, fmt::format("<ErrorResponse><Error><Code>{}</Code><Message>{}</Message></Error></ErrorResponse>",
                              code, message)};
}

io::Response QueryServer::result(const Call& call, std::string_view content) {
  return {200, fmt::format("<{0}Response><{0}Result>{1}</{0}Result></{0}Response>", call.parameter("Action"), content)};
}

}  // namespace lastcall::sim
