#include <unistd.h>

#include "lastcall/io/pod.hpp"
#include "lastcall/io/process.hpp"

namespace lastcall::io {

Environment environment_with_prefix(std::string_view prefix) {
  Environment variables;
  for (char** entry = environ; *entry; ++entry) {  // NOLINT(cppcoreguidelines-pro-bounds-pointer-arithmetic)
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (text.starts_with(prefix) && equals != std::string_view::npos)
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

Environment basic_environment() {
  Environment basics{{"PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
                     {"HOME", geteuid() == 0 ? "/root" : "/"},
                     {"LANG", "C.UTF-8"}};
  for (const char* name : {"PATH", "HOME", "LANG", "http_proxy", "https_proxy", "all_proxy", "no_proxy", "HTTP_PROXY",
                           "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}) {
    if (std::string value = environment(name); !value.empty()) basics[name] = std::move(value);
  }
  if (!in_pod()) return basics;
  for (const char* name : {"KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT", "NODE_NAME"}) {
    if (std::string value = environment(name); !value.empty()) basics[name] = std::move(value);
  }
  return basics;
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): none is set once a thread has started
  return value ? value : "";
}

}  // namespace lastcall::io
