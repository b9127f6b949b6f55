#pragma once

#include <set>

#include "lastcall/aws/api.hpp"

namespace lastcall::aws::ec2 {

/// One of this instance's tags, from the metadata service if it has tags enabled. Empty if there is no such tag.
Task<Result<std::string>> own_tag(Api& api, std::string key);

Task<Result<json::Value>> describe_fleet(Api& api, std::string id);
Task<Result<json::Value>> describe_spot_fleet(Api& api, std::string id);

/// The descriptions of the instance types that `selection` names or filters for.
Task<Result<std::vector<json::Value>>> describe_types(Api& api, Parameters selection);

/// The types that match attribute-based `requirements`, as a group or a fleet describes them.
Task<Result<std::set<std::string>>> matching_types(Api& api, json::Value requirements,
                                                   std::vector<std::string> architectures);

Parameters requirement_parameters(const json::Value& requirements);

}  // namespace lastcall::aws::ec2
