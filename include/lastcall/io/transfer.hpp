#pragma once

#include <curl/curl.h>

#include "lastcall/io/http.hpp"

namespace lastcall::io {

Failure no_answer();
Failure too_large(std::size_t limit);

/// One request, as a libcurl easy handle.
class Transfer {
 public:
  Transfer(Loop& loop, const Request& request);

  [[nodiscard]] CURL* handle() const { return easy_.get(); }
  static Transfer& of(CURL* handle);

  void finish(CURLcode code);

  /// Once the handle is in a multi handle.
  Task<Result<Response>> outcome();

 private:
  using List = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

  template <class T>
  void set(CURLoption option, T value) {
    curl_easy_setopt(easy_.get(), option, value);
  }
  void set_blob(CURLoption option, const std::string& bytes);
  void set_route();
  void set_tls();
  static std::size_t take(char* data, std::size_t size, std::size_t count, void* self);
  [[nodiscard]] int status() const;
  [[nodiscard]] Failure failure(CURLcode code) const;

  const Request& request_;
  List headers_{nullptr, curl_slist_free_all};
  List connect_to_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), curl_easy_cleanup};
  std::string body_;
  std::optional<CURLcode> code_;
  Flag news_;
};

}  // namespace lastcall::io
