#pragma once

#include <vector>

#include "lastcall/core/types.hpp"

// An episode's list of problems, which has at most one for each name.
namespace lastcall::core {

/// Adds a problem, or replaces the one with the same name. `noted` replaces nothing worse, and `forced` only sets
/// `was_forced` on a problem that is `remained`.
void add_problem(std::vector<Problem>& problems, Problem problem);
void remove_problem(std::vector<Problem>& problems, std::string_view name);

}  // namespace lastcall::core
