#include "lastcall/core/problems.hpp"

#include <algorithm>

namespace lastcall::core {

void add_problem(std::vector<Problem>& problems, Problem problem) {
  const auto known = std::ranges::find(problems, problem.name, &Problem::name);
  if (known == problems.end()) {
    problems.push_back(std::move(problem));
  } else if (known->effect == Effect::remained && problem.effect == Effect::forced) {  // it is still there
    known->was_forced = true;
  } else if (problem.effect != Effect::noted || known->effect == Effect::noted) {  // a note hides nothing worse
    problem.was_forced = known->was_forced || known->effect == Effect::forced;
    *known = std::move(problem);
  }
}

void remove_problem(std::vector<Problem>& problems, std::string_view name) {
  std::erase_if(problems, [&](const Problem& problem) { return problem.name == name; });
}

}  // namespace lastcall::core
