#pragma once

#include "lastcall/aws/instance.hpp"

namespace lastcall::aws::eks {

inline constexpr Duration token_life = 14min;

struct TokenRequest {
  std::string cluster;
  std::string region;  ///< empty for the instance's own
  bool operator==(const TokenRequest&) const = default;
};

/// What a kubeconfig's exec plugin asks for, where it is one of AWS's two with nothing, such as a role or a profile,
/// that only the real program would honour.
std::optional<TokenRequest> recognise(const io::Command& plugin);

/// A presigned sts:GetCallerIdentity URL, in EKS's wrapping.
std::string token(const TokenRequest& request, const std::string& sts_endpoint, const Credentials& credentials,
                  WallTime now);

}  // namespace lastcall::aws::eks
