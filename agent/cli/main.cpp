#include <cstdio>
#include <cstdlib>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#include "lastcall/cli/commands.hpp"

int main(int count, char** arguments) {
  const lastcall::cli::Exit status = lastcall::cli::dispatch(count, arguments);
  static_cast<void>(std::fflush(stdout));
#ifdef __SANITIZE_ADDRESS__
  __lsan_do_leak_check();  // quick_exit skips it
#endif
  // A background job may still be running, so static objects must not be destroyed.
  std::quick_exit(static_cast<int>(status));
}
