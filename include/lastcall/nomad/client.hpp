#pragma once

#include "lastcall/io/background.hpp"
#include "lastcall/nomad/credentials.hpp"
#include "lastcall/nomad/objects.hpp"

namespace lastcall::nomad {

/// When a drain stops what has not moved, counted from the request. Nomad gives two values a meaning of their own.
inline constexpr Duration no_deadline{};
inline constexpr Duration at_once = -1s;

/// Calls the Nomad client on this host, which passes the calls on to its servers. A node that they do not know fails as
/// `absent`.
class Client {
 public:
  Client(io::HttpClient& http, std::string address, const io::Path& token_file,
         const std::vector<std::string>& trusted_users);

  /// Needs no token.
  Task<Result<bool>> is_client();

  /// It is asked once, and again after its node has been found absent.
  Task<Result<Agent>> agent();
  [[nodiscard]] const std::optional<Agent>& known_agent() const { return agent_; }

  Task<Result<Node>> node(std::string id);
  Task<Result<>> set_eligible(std::string id, bool eligible);
  /// Starts a drain, or changes its deadline. `ours` marks it as lastcall's.
  Task<Result<>> drain(std::string id, Duration deadline, bool ours);
  Task<Result<>> cancel_drain(std::string id, bool make_eligible);

  /// Those that the token may see, ended ones too. It waits a few seconds for a `modify_index` above `after`.
  Task<Result<std::vector<Allocation>>> allocations(Agent of, std::int64_t after = 0);
  /// Fails as denied if the token may see no allocation at all. A node's list would then just be empty.
  Task<Result<>> may_see_allocations();
  /// Fails as denied if the token may not drain. It changes nothing.
  Task<Result<>> may_drain();

  Task<Result<Credentials>> credentials();

 private:
  Task<Result<io::Request>> request_for(std::string path);
  Task<Result<json::Value>> call(std::string path, json::Value body, std::string_view needs);
  /// `needs` is the ACL rule that the call needs.
  Result<io::Response> check(Result<io::Response> response, std::string_view needs);
  [[nodiscard]] std::string title() const { return "Nomad at " + address_; }

  io::HttpClient& http_;
  std::string address_;
  io::FileCache<Result<Credentials>> files_;
  std::optional<Credentials> credentials_;  ///< the last good ones
  std::optional<Agent> agent_;
};

}  // namespace lastcall::nomad
