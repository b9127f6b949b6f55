#pragma once

#include "lastcall/aws/api.hpp"
#include "lastcall/config/config.hpp"

// Each of these is one try.
namespace lastcall::report {

/// The URL, headers and body are secrets, and the reply may echo them, so a failure holds none of these.
Task<Result<>> post_to_webhook(io::HttpClient& http, config::Webhook webhook, json::Value report);

Task<Result<>> put_on_bus(aws::Api& api, std::string bus, json::Value report);

}  // namespace lastcall::report
