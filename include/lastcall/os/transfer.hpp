#pragma once

#include <curl/curl.h>

#include "lastcall/io/http.hpp"
#include "lastcall/io/sync.hpp"

namespace lastcall::io {

/// Whether the request may go through a proxy that is itself reached over TLS.
bool uses_secure_proxy(const Request& request);

/// One request, as a libcurl easy handle.
class Transfer {
 public:
  /// Files of CA certificates. Either is empty where it is not needed, or there is none.
  struct CaPaths {
    std::string server;
    std::string proxy;
  };

  Transfer(Loop& loop, const Request& request, const CaPaths& ca);

  [[nodiscard]] CURL* handle() const { return easy_.get(); }
  static Transfer& of(CURL* handle);

  void finish(CURLcode code);

  /// Call it once the handle is in a multi handle. It calls `unpause` when a paused reply's reader has caught up.
  Task<Result<Response>> outcome(std::function<void()> unpause);

 private:
  using List = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

  template <class T>
  void set(CURLoption option, T value) {
    curl_easy_setopt(easy_.get(), option, value);
  }
  void set_blob(CURLoption option, const std::string& bytes);
  void set_route();
  void set_tls(const CaPaths& ca);
  static std::size_t take(char* data, std::size_t size, std::size_t count, void* self);
  [[nodiscard]] int status() const;
  [[nodiscard]] Failure failure(CURLcode code) const;

  const Request& request_;
  List headers_{nullptr, curl_slist_free_all};
  List connect_to_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), curl_easy_cleanup};
  std::string body_;
  bool paused_ = false;
  std::optional<CURLcode> code_;
  AsyncEvent progress_;
  Instant began_ = now().mono;
};

}  // namespace lastcall::io
