#pragma once

#include "lastcall/core/plan.hpp"
#include "lastcall/io/json.hpp"

// A dry run, as JSON and in words.

namespace lastcall::report {

/// `errors` are the workloads that could not be looked at.
json::Value describe_plan(const core::Plan& plan, const std::vector<core::Problem>& errors);

/// One change, hook script or item.
struct PlanLine {
  std::string name;
  std::string text;
  std::string blocker;
};

// These two take what `describe_plan` returns.
std::string plan_heading(const json::Value& plan);
std::vector<PlanLine> plan_lines(const json::Value& plan);

}  // namespace lastcall::report
