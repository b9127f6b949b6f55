#include "lastcall/daemon/metrics_server.hpp"

#include "lastcall/report/metrics.hpp"

namespace lastcall::daemon {
namespace {

Task<io::Reply> scrape(const EventSink& sink, io::Incoming request) {
  co_return report::answer_scrape(request, sink.snapshot());
}

}  // namespace

Task<Result<>> MetricsServer::listen(std::optional<io::Address> address) {
  if (listening_ && listening_ == address) co_return success;
  if (std::exchange(listening_, std::nullopt)) co_await close();

  Result<> result = success;
  if (address) {
    const auto handler = [this](io::Incoming request) { return scrape(sink_, std::move(request)); };
    result = without_value(io::serve(scope_, *address, handler));
  }
  if (result) listening_ = address;
  sink_.set_warning("metrics", result);
  co_return result;
}

}  // namespace lastcall::daemon
