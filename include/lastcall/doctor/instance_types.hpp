#pragma once

#include <set>
#include <span>

#include "lastcall/aws/api.hpp"

namespace lastcall::doctor {

/// Spot types that can do the work of `type`: the same architecture and accelerators, and one to two times its vCPUs
/// and memory. The nearest in size come first, and only as many as `listed` lacks.
Task<Result<std::vector<std::string>>> find_similar_types(aws::Api& api, std::string type,
                                                          std::set<std::string> listed);

/// The same, from EC2's descriptions of the type and of the others.
std::vector<std::string> choose_similar_types(const json::Value& type, std::span<const json::Value> others,
                                              std::set<std::string> listed);

}  // namespace lastcall::doctor
