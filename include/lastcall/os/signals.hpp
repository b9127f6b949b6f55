#pragma once

#include <csignal>

namespace lastcall::io {

/// Blocks all signals in this thread for as long as it lives. A new thread or child process inherits that.
class SignalsBlocked {
 public:
  SignalsBlocked();
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked();

 private:
  sigset_t before_{};
};

}  // namespace lastcall::io
