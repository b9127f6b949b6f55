#pragma once

#include <map>
#include <unordered_map>

#include "lastcall/core/types.hpp"
#include "lastcall/history/record.hpp"

// Joins reports into episodes. Their order and their repeats make no difference.
namespace lastcall::history {

/// A time in a report. It is small, as a million episodes must fit in memory.
using Second = std::chrono::sys_time<std::chrono::duration<std::uint32_t>>;
inline constexpr Second never{};

/// Gives each different value a number. Past a limit, new values share number 0, which is the empty value's.
template <class T>
class Interner {
 public:
  Interner() { intern({}); }

  std::uint32_t intern(const T& value) {
    constexpr std::size_t max_values = 50'000;
    if (const auto found = numbers_.find(value); found != numbers_.end()) return found->second;
    if (values_.size() == max_values) return 0;
    const auto added = numbers_.emplace(value, static_cast<std::uint32_t>(values_.size())).first;
    values_.push_back(&added->first);
    return added->second;
  }

  const T& operator[](std::uint32_t number) const { return *values_.at(number); }

 private:
  std::map<T, std::uint32_t> numbers_;
  std::vector<const T*> values_;
};

struct Pool {
  std::string type;
  std::string zone;
  auto operator<=>(const Pool&) const = default;
};

/// A problem, without what differs from one host to the next.
struct ProblemKey {
  enum class Kind : std::uint8_t { other, budget, late_hook };
  std::string name;  ///< such as "pod shop/web-*"
  Kind kind = Kind::other;
  std::string budget{};  ///< "NAMESPACE/NAME"
  auto operator<=>(const ProblemKey&) const = default;
};

ProblemKey key_of_problem(const Record::Problem& problem);

struct Episode {
  /// From its last `outcome` report.
  struct Ending {
    Second at{};
    Second began{};  ///< `never` if the report does not say
    core::Outcome outcome = core::Outcome::clean;
    core::NoticeKind notice = core::NoticeKind::manual;
  };

  Second first{};  ///< when it began
  Second last{};   ///< its latest report
  Second spot{};   ///< when the Spot notice was first seen; likewise the next two
  Second scale_in{};
  Second rebalance{};
  Second drain_notice{};  ///< when the latest notice that drains was seen
  Second resumed{};
  Ending ending{};
  std::uint32_t pool = 0;
  std::uint32_t group = 0;
  bool is_real : 1 = false;  ///< it has a report that is no rehearsal's and no observer's

  bool spot_ended : 1 = false;                ///< an `outcome` report names that notice
  bool scale_in_ended : 1 = false;            ///< likewise
  bool rebalance_acted : 1 = false;           ///< `rebalance.action` is a cordon or a drain
  std::vector<std::uint32_t> problem_keys{};  ///< of its last `outcome` report

  /// Whether a notice that drains has no report of how that ended.
  [[nodiscard]] bool is_unknown() const;
};

class Episodes {
 public:
  /// Hashes of the two ids. An episode's id is unique only on its own instance.
  struct Key {
    std::size_t episode = 0;
    std::size_t instance = 0;  ///< 0 if the agent did not know it yet
    bool operator==(const Key&) const = default;
  };
  struct Hash {
    std::size_t operator()(const Key& key) const noexcept { return key.episode ^ key.instance; }
  };

  /// False if it is not a report.
  bool add(const Record& record);

  std::unordered_map<Key, Episode, Hash> all;
  Interner<Pool> pools;
  Interner<std::string> groups;
  Interner<ProblemKey> problem_keys;
  std::map<std::uint32_t, std::string> causes;  ///< an example for each key

 private:
  void add_ending(Episode& episode, const Record& record, Episode::Ending ending);
};

}  // namespace lastcall::history
