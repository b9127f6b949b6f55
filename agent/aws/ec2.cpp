#include "lastcall/aws/ec2.hpp"

namespace lastcall::aws::ec2 {
namespace {

constexpr int max_pages = 5;

/// The same field is CpuManufacturer.1 in a request, CpuManufacturers in a group, and cpuManufacturerSet in a fleet.
void flatten(const json::Value& value, const std::string& prefix, Parameters& out) {
  if (value.is_object()) {
    for (const auto& entry : value.get_object()) {
      std::string name = entry.key();
      name[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(name[0])));
      if (entry.value().is_array()) name.erase(name.size() - (name.ends_with("Set") ? 3 : name.ends_with('s') ? 1 : 0));
      flatten(entry.value(), fmt::format("{}.{}", prefix, name), out);
    }
  } else if (value.is_array()) {
    for (int number = 0; const json::Value& element : value.get_array())
      flatten(element, fmt::format("{}.{}", prefix, ++number), out);
  } else if (std::string text = json::text(value); !text.empty()) {
    out.emplace_back(prefix, std::move(text));
  }
}

Task<Result<json::Value>> find_fleet(Api& api, std::string action, std::string key, std::string id,
                                     std::string pointer) {
  const Parameters parameters{{key, id}};
  const auto result = co_await api.query(service::ec2, action, parameters);
  if (!result) co_return result;
  const json::Value& found = json::at(*result, pointer);
  if (!found.is_object()) co_return fail(Cause::absent, "there is no fleet {}", id);
  co_return found;
}

/// Both calls that list instance types do so in pages.
Task<Result<std::vector<json::Value>>> list_types(Api& api, std::string action, Parameters question) {
  std::vector<json::Value> types;
  Parameters parameters = question;
  for (int page = 0; page < max_pages; ++page) {
    const auto result = co_await api.query(service::ec2, action, parameters);
    if (!result) co_return result.error();
    std::ranges::copy(json::list(*result, "/instanceTypeSet"), std::back_inserter(types));
    const std::string next = json::text(*result, "/nextToken");
    if (next.empty()) break;
    parameters = question;
    parameters.emplace_back("NextToken", next);
  }
  co_return types;
}

}  // namespace

Task<Result<std::vector<json::Value>>> describe_types(Api& api, Parameters selection) {
  return list_types(api, "DescribeInstanceTypes", std::move(selection));
}

Task<Result<std::string>> own_tag(Api& api, std::string key) {
  if (auto offered = co_await api.instance().imds().text("meta-data/tags/instance/" + key)) co_return offered;
  const auto self = co_await api.instance().identity();
  if (!self) co_return self.error();
  const Parameters parameters{{"Filter.1.Name", "resource-id"}, {"Filter.1.Value.1", self->instance_id}};
  const auto result = co_await api.query(service::ec2, "DescribeTags", parameters);
  if (!result) co_return result.error();
  for (const json::Value& tag : json::list(*result, "/tagSet")) {
    if (json::text(tag, "/key") == key) co_return json::text(tag, "/value");
  }
  co_return std::string{};
}

Task<Result<json::Value>> describe_fleet(Api& api, std::string id) {
  return find_fleet(api, "DescribeFleets", "FleetId.1", std::move(id), "/fleetSet/0");
}

Task<Result<json::Value>> describe_spot_fleet(Api& api, std::string id) {
  return find_fleet(api, "DescribeSpotFleetRequests", "SpotFleetRequestId.1", std::move(id),
                    "/spotFleetRequestConfigSet/0/spotFleetRequestConfig");
}

Parameters requirement_parameters(const json::Value& requirements) {
  Parameters parameters;
  flatten(requirements, "InstanceRequirements", parameters);
  return parameters;
}

Task<Result<std::set<std::string>>> matching_types(Api& api, json::Value requirements,
                                                   std::vector<std::string> architectures) {
  Parameters question = requirement_parameters(requirements);
  question.emplace_back("VirtualizationType.1", "hvm");
  for (int number = 0; const std::string& architecture : architectures) {
    question.emplace_back(fmt::format("ArchitectureType.{}", ++number), architecture);
  }
  const auto listed = co_await list_types(api, "GetInstanceTypesFromInstanceRequirements", question);
  if (!listed) co_return listed.error();
  std::set<std::string> types;
  for (const json::Value& entry : *listed) types.insert(json::text(entry, "/instanceType"));
  co_return types;
}

}  // namespace lastcall::aws::ec2
