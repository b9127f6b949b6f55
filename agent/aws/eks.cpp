#include "lastcall/aws/eks.hpp"

#include "lastcall/aws/sigv4.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::aws::eks {

std::optional<TokenRequest> recognise(const io::Command& plugin) {
  TokenRequest request;
  for (const auto& [name, value] : plugin.environment) {
    if (name == "AWS_REGION" || (name == "AWS_DEFAULT_REGION" && request.region.empty())) {
      request.region = value;
    } else if (name != "AWS_DEFAULT_REGION" && !(name == "AWS_STS_REGIONAL_ENDPOINTS" && value == "regional")) {
      return std::nullopt;
    }
  }
  std::string words = plugin.program.filename();
  for (auto next = plugin.arguments.begin(); next != plugin.arguments.end(); ++next) {
    if (!next->starts_with('-')) {
      words += " " + *next;
      continue;
    }
    const std::size_t equals = next->find('=');
    const std::string option = next->substr(0, equals);
    const bool value_follows = equals == std::string::npos;  // "--region x", and not "--region=x"
    if (value_follows) ++next;
    if (next == plugin.arguments.end()) return std::nullopt;
    const std::string value = value_follows ? *next : next->substr(equals + 1);
    if (option == "--cluster-name" || option == "--cluster-id" || option == "-i") {
      request.cluster = value;
    } else if (option == "--region") {
      request.region = value;
    } else if (option != "--output") {
      return std::nullopt;
    }
  }
  const bool known = words == "aws eks get-token" || words == "aws-iam-authenticator token";
  if (!known || !io::made_of(request.cluster, "-_.") || !(request.region.empty() || io::made_of(request.region, "-")))
    return std::nullopt;
  return request;
}

std::string token(const TokenRequest& request, const std::string& sts_endpoint, const Credentials& credentials,
                  WallTime now) {
  const Signer signer{credentials, request.region, service::sts.name, now};
  Parameters query{{"Action", "GetCallerIdentity"},
                   {"Version", std::string{service::sts.version}},
                   {"X-Amz-Algorithm", Signer::algorithm},
                   {"X-Amz-Credential", signer.credential()},
                   {"X-Amz-Date", signer.stamp()},
                   {"X-Amz-Expires", "60"},
                   {"X-Amz-SignedHeaders", "host;x-k8s-aws-id"}};
  if (!credentials.token.empty()) query.emplace_back("X-Amz-Security-Token", credentials.token);
  const std::string host = io::parse_url(sts_endpoint).value_or(io::Url{}).authority();
  query.emplace_back("X-Amz-Signature",
                     signer.signature("GET", query, {{"host", host}, {"x-k8s-aws-id", request.cluster}}, ""));

  std::string encoded = io::base64_encode(fmt::format("{}/?{}", sts_endpoint, form_encode(query)));
  std::ranges::replace(encoded, '+', '-');
  std::ranges::replace(encoded, '/', '_');
  std::erase(encoded, '=');
  return "k8s-aws-v1." + encoded;
}

}  // namespace lastcall::aws::eks
