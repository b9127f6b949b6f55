#pragma once

#include "lastcall/io/json.hpp"

namespace lastcall::report {

/// So that a pod's name or a server's message cannot become a link or an @channel.
std::string slack_escape(std::string text);

/// A report as a Slack message.
json::Value slack_message(const json::Value& report);

}  // namespace lastcall::report
