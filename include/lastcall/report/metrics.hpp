#pragma once

#include "lastcall/io/http_server.hpp"
#include "lastcall/report/status.hpp"

namespace lastcall::report {

/// In Prometheus's text format.
std::string metrics(const Snapshot& snapshot);

/// Answers /metrics and /healthz.
io::Reply answer_scrape(const io::Incoming& request, const Snapshot& snapshot);

}  // namespace lastcall::report
