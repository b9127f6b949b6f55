#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include "lastcall/core/format.hpp"
#include "lastcall/core/time.hpp"

namespace lastcall {

/// Why a call failed, in the terms that decide what to do next.
enum class Cause : std::uint8_t {
  transient,  ///< a network or server error
  throttled,  ///< a quota is used up, or this host is short of processes, descriptors or memory
  denied,     ///< no permission, no credentials, or an untrusted file
  absent,     ///< it does not exist, or not yet
  blocked,    ///< refused for now, for example by a disruption budget
  invalid,    ///< a malformed request or reply
};

struct Failure {
  Cause cause = Cause::transient;
  std::string message;
  std::string code{};  ///< the server's error code, if it gave one
  std::optional<Duration> retry_after{};
  std::string fix{};  ///< a command that fixes it, if there is one

  /// A copy whose message starts with the object that it is about.
  [[nodiscard]] Failure about(std::string_view object) const {
    return {cause, fmt::format("{}: {}", object, message), code, retry_after, fix};
  }
  [[nodiscard]] Failure as(Cause other) const { return {other, message, code, retry_after, fix}; }
  [[nodiscard]] std::string message_with_fix() const { return fix.empty() ? message : message + "; fix with: " + fix; }
};

template <class... Args>
Failure fail(Cause cause, fmt::format_string<Args...> format, Args&&... args) {
  return {cause, fmt::format(format, std::forward<Args>(args)...)};
}

/// The value of a `Result<>` that worked.
struct Success {};
inline constexpr Success success;

/// A value or a Failure, like C++23's std::expected. It has no default, and reading the wrong one throws.
template <class T = Success>
class [[nodiscard]] Result {
 public:
  Result(Failure failure) : state_(std::in_place_index<1>, std::move(failure)) {}

  template <class From>
    requires(!std::is_same_v<std::remove_cvref_t<From>, Result> && std::is_convertible_v<From, T>)
  Result(From&& value) : state_(std::in_place_index<0>, std::forward<From>(value)) {}

  [[nodiscard]] bool has_value() const { return state_.index() == 0; }
  explicit operator bool() const { return has_value(); }

  T& operator*() { return std::get<0>(state_); }
  const T& operator*() const { return std::get<0>(state_); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  [[nodiscard]] const Failure& error() const { return std::get<1>(state_); }

 private:
  std::variant<T, Failure> state_;
};

template <class T>
bool failed_as(const Result<T>& result, Cause cause) {
  return !result && result.error().cause == cause;
}

template <class T>
bool failed_with(const Result<T>& result, std::string_view code) {
  return !result && result.error().code == code;
}

/// Keeps only whether it worked.
template <class T>
Result<> without_value(const Result<T>& result) {
  if (result) return success;
  return result.error();
}

/// Puts `object` in front of the message, if it failed.
template <class T>
Result<T> in_context(std::string_view object, Result<T> result) {
  if (result) return result;
  return result.error().about(object);
}

}  // namespace lastcall
