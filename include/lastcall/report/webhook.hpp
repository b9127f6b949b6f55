#pragma once

#include "lastcall/config/config.hpp"
#include "lastcall/io/http.hpp"
#include "lastcall/report/status.hpp"

namespace lastcall::report {

json::Value webhook_body(config::Webhook::Format format, const core::Report& report, Snapshot snapshot);

/// One try. The URL is a secret, and the reply may echo it, so a failure holds neither.
Task<Result<>> deliver(io::HttpClient& http, config::Webhook webhook, core::Report report, Snapshot snapshot);

}  // namespace lastcall::report
