#pragma once

#include "lastcall/core/event.hpp"

// Readers for the bodies that the metadata service sends.
namespace lastcall::aws {

struct Identity {
  std::string instance_id;
  std::string region;
  std::string zone;
  std::string account;
  std::string type;
  std::string architecture;
  std::string private_ip;
  std::optional<WallTime> pending_time;
};

struct Credentials {
  std::string key_id;
  std::string secret;
  std::string token;
  std::optional<WallTime> expires;
};

Result<core::Interruption> parse_interruption(std::string_view body);
Result<WallTime> parse_rebalance(std::string_view body);
Result<core::TargetState> parse_target_state(std::string_view body);
Result<core::Schedule> parse_schedule(std::string_view body);
Result<Identity> parse_identity(std::string_view body);
Result<Credentials> parse_credentials(std::string_view body);

}  // namespace lastcall::aws
