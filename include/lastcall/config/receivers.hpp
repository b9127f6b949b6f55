#pragma once

#include "lastcall/config/values.hpp"

// The settings of what receives reports: `[[webhook]]` and `[eventbridge]`.
namespace lastcall::config {

/// A failure's `code` is the key at fault. It quotes no URL, header or body.
Result<> read(const json::Value& value, Webhook& out);
json::Value show(const std::vector<Webhook>& value);

Result<> check_event_bus(const std::string& bus);

/// Once every file is read: checks the labels that webhooks name, and tells the core who receives which reports.
void finish_receivers(Config& config);

}  // namespace lastcall::config
