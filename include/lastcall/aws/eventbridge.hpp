#pragma once

#include "lastcall/aws/api.hpp"

// A bus is a name in this account and region, or the ARN of one anywhere.
namespace lastcall::aws::eventbridge {

inline constexpr std::string_view source = "lastcall";

/// An event may have 256 KB, and so may the log event or SNS message that a rule wraps it in.
inline constexpr std::size_t max_detail_size = 240'000;

/// EventBridge accepts an event for a bus that does not exist, and drops it.
Task<Result<>> put_event(Api& api, std::string bus, std::string detail_type, std::string detail);

/// Fails with the code ResourceNotFoundException if there is no such bus.
Task<Result<>> find_bus(Api& api, std::string bus);

}  // namespace lastcall::aws::eventbridge
