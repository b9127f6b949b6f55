#pragma once

#include "lastcall/aws/instance.hpp"

namespace lastcall::aws::eks {

inline constexpr Duration token_life = 14min;

struct TokenRequest {
  std::string cluster;
  std::string region;  ///< empty for the instance's own
  bool operator==(const TokenRequest&) const = default;
};

/// The cluster and region of an exec plugin whose token the agent can make itself: `aws eks get-token` or
/// `aws-iam-authenticator token`, with no role, profile or other option.
std::optional<TokenRequest> recognise(const io::Command& plugin);

/// An EKS token, which is an encoded, presigned sts:GetCallerIdentity URL.
std::string token(const TokenRequest& request, const std::string& sts_endpoint, const Credentials& credentials,
                  WallTime now);

}  // namespace lastcall::aws::eks
