// Takes out of a problem what differs between hosts, so that the same one is counted together.
#include "lastcall/history/episodes.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::history {
namespace {

constexpr std::size_t max_key_name = 150;

bool only(std::string_view text, std::string_view characters) {
  return !text.empty() && text.find_first_not_of(characters) == std::string_view::npos;
}

/// Kubernetes adds an ordinal, a CronJob's time, or 5 to 10 characters that are no vowels.
bool is_generated(std::string_view part) {
  return only(part, "0123456789") ||
         (part.size() >= 5 && part.size() <= 10 && only(part, "bcdfghjklmnpqrstvwxz2456789"));
}

std::string pod_family(std::string_view name) {
  std::string_view stem = name;
  for (int parts = 0; parts < 3; ++parts) {
    const std::size_t dash = stem.rfind('-');
    if (dash == std::string_view::npos || !is_generated(stem.substr(dash + 1))) break;
    stem = stem.substr(0, dash);
  }
  return std::string{stem} + (stem == name ? "" : "-*");
}

std::string family_of(const Record::Problem& problem) {
  const std::string& name = problem.name;
  if (name.starts_with("pod ")) return pod_family(name);
  if (name.starts_with("task ")) return problem.owner.empty() ? "task *" : "task of " + problem.owner;
  if (name.starts_with("volume ")) return "volume *";
  if (name.starts_with("allocation ") && name.ends_with(']')) return name.substr(0, name.rfind('[')) + "[*]";
  if (const std::size_t command = name.find('('); name.starts_with("hold ") && command != std::string::npos)
    return "hold " + name.substr(command);
  return name;
}

}  // namespace

ProblemKey key_of_problem(const Record::Problem& problem) {
  ProblemKey key{family_of(problem).substr(0, max_key_name)};
  std::string_view cause = problem.cause;
  constexpr std::string_view by_budget = "The disruption budget ";  // the API server's words
  if (problem.name.starts_with("pod ") && cause.starts_with(by_budget)) {
    cause.remove_prefix(by_budget.size());
    const std::string_view pod = io::after_last(problem.name, ' ');
    key.kind = ProblemKey::Kind::budget;
    key.budget = std::string{pod.substr(0, pod.find('/'))}
                     .append("/")
                     .append(cause.substr(0, cause.find(' ')))
                     .substr(0, max_key_name);
  } else if (problem.name.starts_with("hook ") && cause.starts_with("timed out")) {
    key.kind = ProblemKey::Kind::late_hook;
  }
  return key;
}

}  // namespace lastcall::history
