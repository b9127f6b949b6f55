#include "lastcall/aws/environment.hpp"

#include "lastcall/io/text.hpp"
#include "lastcall/io/url.hpp"

namespace lastcall::aws {

const Partition& partition_of(std::string_view region) {
  static constexpr std::array<Partition, 8> partitions{{
      {"cn-", "aws-cn", "amazonaws.com.cn", "api.amazonwebservices.com.cn"},
      {"us-gov-", "aws-us-gov", "amazonaws.com", "api.aws"},
      {"eusc-", "aws-eusc", "amazonaws.eu", "api.amazonwebservices.eu"},
      {"us-iso-", "aws-iso", "c2s.ic.gov", "api.aws.ic.gov"},
      {"us-isob-", "aws-iso-b", "sc2s.sgov.gov", "api.aws.scloud"},
      {"eu-isoe-", "aws-iso-e", "cloud.adc-e.uk", "api.cloud-aws.adc-e.uk"},
      {"us-isof-", "aws-iso-f", "csp.hci.ic.gov", "api.aws.hci.ic.gov"},
      {"", "aws", "amazonaws.com", "api.aws"},
  }};
  return *std::ranges::find_if(partitions,
                               [&](const Partition& partition) { return region.starts_with(partition.region_prefix); });
}

std::string Environment::get(const std::string& name) const {
  const auto found = variables_.find(name);
  return found == variables_.end() ? std::string{} : std::string{io::trim(found->second)};
}

bool Environment::is_on(const std::string& name) const { return io::lower(get(name)) == "true"; }

std::string Environment::region() const {
  const std::string region = get("AWS_REGION");
  return region.empty() ? get("AWS_DEFAULT_REGION") : region;
}

std::string Environment::metadata_endpoint() const {
  if (std::string named = get("AWS_EC2_METADATA_SERVICE_ENDPOINT"); !named.empty())
    return io::without_final_slash(std::move(named));
  return io::lower(get("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE")) == "ipv6" ? "http://[fd00:ec2::254]"
                                                                            : "http://169.254.169.254";
}

std::string Environment::endpoint(const Service& service, std::string_view region, std::string_view domain) const {
  if (!is_on("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS")) {
    for (const std::string& name :
         {fmt::format("AWS_ENDPOINT_URL_{}", service.variable), std::string{"AWS_ENDPOINT_URL"}}) {
      if (std::string named = get(name); !named.empty()) return io::without_final_slash(std::move(named));
    }
  }
  const Partition& partition = partition_of(region);
  const bool dual_stack = is_on("AWS_USE_DUALSTACK_ENDPOINT");
  // In GovCloud the ordinary IPv4 endpoints are the FIPS ones, except for ECS.
  const bool plain_is_fips = partition.name == "aws-us-gov" && !dual_stack && service.name != service::ecs.name;
  const bool fips = is_on("AWS_USE_FIPS_ENDPOINT") && !plain_is_fips;
  if (dual_stack) domain = partition.dual_stack_domain;
  if (domain.empty()) domain = partition.domain;
  return fmt::format("https://{}{}.{}.{}", service.name, fips ? "-fips" : "", region, domain);
}

}  // namespace lastcall::aws
