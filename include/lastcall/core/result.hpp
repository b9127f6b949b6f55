#pragma once

#include <fmt/core.h>

#include <boost/system/result.hpp>
#include <cstdint>
#include <optional>
#include <string>

#include "lastcall/core/time.hpp"

namespace lastcall {

/// Why a call failed, as far as it bears on what to do next.
enum class Cause : std::uint8_t {
  transient,  ///< a fault of the network or the server
  throttled,  ///< a quota is spent, or this host is short of processes, descriptors or memory
  denied,     ///< no permission, no credentials, or a file that is not to be trusted
  absent,     ///< no such thing, or not yet
  blocked,    ///< understood and refused for now, as by a disruption budget
  invalid,    ///< the request or its reply makes no sense
};

struct Failure {
  Cause cause = Cause::transient;
  std::string message;
  std::string code{};  ///< the peer's own name for it, if it gave one
  std::optional<Duration> retry_after{};

  /// The same failure, with the object that it concerns in front.
  [[nodiscard]] Failure about(std::string_view object) const {
    return {cause, fmt::format("{}: {}", object, message), code, retry_after};
  }
  [[nodiscard]] Failure as(Cause other) const { return {other, message, code, retry_after}; }
};

template <class... Args>
Failure fail(Cause cause, fmt::format_string<Args...> format, Args&&... args) {
  return {cause, fmt::format(format, std::forward<Args>(args)...)};
}

template <class T = void>
using Result = boost::system::result<T, Failure>;

inline constexpr auto success = boost::system::in_place_value;

template <class T>
bool failed_as(const Result<T>& result, Cause cause) {
  return !result && result.error().cause == cause;
}

/// Keeps only whether it worked.
template <class T>
Result<> without_value(const Result<T>& result) {
  if (result) return success;
  return result.error();
}

}  // namespace lastcall
