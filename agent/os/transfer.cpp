#include "lastcall/os/transfer.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include "lastcall/io/dates.hpp"
#include "lastcall/io/process.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::io {
namespace {

/// A peer whose kernel acknowledges nothing for this long is dead. One that is only slow still acknowledges.
constexpr Duration dead_peer_timeout = 10s;

/// A streamed reply is paused when this much of it waits for its reader. A fast server would otherwise fill memory.
constexpr std::size_t max_unread = std::size_t{128} * 1024;

int set_socket_options(void* /*unused*/, curl_socket_t socket, curlsocktype /*purpose*/) {
  const auto milliseconds = static_cast<unsigned>(dead_peer_timeout.count());
  setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &milliseconds, sizeof milliseconds);
  return CURL_SOCKOPT_OK;
}

std::string header(CURL* easy, const char* name) {
  curl_header* found = nullptr;
  return curl_easy_header(easy, name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value : "";
}

}  // namespace

bool uses_secure_proxy(const Request& request) {
  const auto secure = [](const std::string& proxy) { return lower(proxy).starts_with("https://"); };
  const auto named_in = [&](const char* variable) { return secure(environment(variable)); };
  return !request.direct &&
         (secure(request.proxy) ||
          std::ranges::any_of(std::array{"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"}, named_in));
}

Transfer::Transfer(Loop& loop, const Request& request, const CaPaths& ca) : request_(request), progress_(loop) {
  set(CURLOPT_PRIVATE, this);
  set(CURLOPT_URL, request.url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_USERAGENT, "lastcall/" LASTCALL_VERSION);
  set(CURLOPT_TIMEOUT_MS, long{request.timeout.count()});
  // A name lookup and a TLS handshake can be as slow as the rest, so they have no shorter limit.
  set(CURLOPT_CONNECTTIMEOUT_MS, long{request.timeout.count()});
  // Where libcurl looks names up on a thread, it would otherwise block the loop until an abandoned lookup ends.
  set(CURLOPT_QUICK_EXIT, 1L);
  set(CURLOPT_FORBID_REUSE, long{!request.keep_connection});
  set(CURLOPT_WRITEFUNCTION, &Transfer::take);
  set(CURLOPT_WRITEDATA, this);
  set(CURLOPT_SOCKOPTFUNCTION, &set_socket_options);
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  set(CURLOPT_TCP_KEEPIDLE, 5L);
  set(CURLOPT_TCP_KEEPINTVL, 2L);
  if (request.method != "GET") {
    set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    set(CURLOPT_POSTFIELDSIZE, static_cast<long>(request.body.size()));
    set(CURLOPT_POSTFIELDS, request.body.c_str());
  }
  for (const std::string& line : request.headers) headers_.reset(curl_slist_append(headers_.release(), line.c_str()));
  set(CURLOPT_HTTPHEADER, headers_.get());
  set_route();
  if (!request.url.starts_with("http://")) set_tls(ca);
}

void Transfer::set_route() {
  if (!request_.unix_socket.empty()) {
    set(CURLOPT_UNIX_SOCKET_PATH, request_.unix_socket.c_str());
    set(CURLOPT_FRESH_CONNECT, 1L);  // that costs less than a search through hundreds that are in use
  }
  if (request_.direct) {
    set(CURLOPT_PROXY, "");
  } else if (!request_.proxy.empty()) {
    set(CURLOPT_PROXY, request_.proxy.c_str());
  } else if (request_.url.starts_with("http://") && environment("http_proxy").empty()) {
    // AWS's SDKs read the upper-case variable, which libcurl ignores.
    if (const std::string proxy = environment("HTTP_PROXY"); !proxy.empty()) set(CURLOPT_PROXY, proxy.c_str());
  }
}

void Transfer::set_blob(CURLoption option, const std::string& bytes) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): libcurl only reads it
  curl_blob blob{const_cast<char*>(bytes.data()), bytes.size(), CURL_BLOB_COPY};
  if (!bytes.empty()) set(option, &blob);
}

void Transfer::set_tls(const CaPaths& ca) {
  static const Tls defaults;
  const Tls& tls = request_.tls ? *request_.tls : defaults;
  const char* none = nullptr;
  set(CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
  set(CURLOPT_CAPATH, none);
  set(CURLOPT_CAINFO, ca.server.empty() ? none : ca.server.c_str());
  set(CURLOPT_PROXY_CAINFO, ca.proxy.empty() ? none : ca.proxy.c_str());
  set_blob(CURLOPT_CAINFO_BLOB, tls.ca);
  set_blob(CURLOPT_SSLCERT_BLOB, tls.certificate);
  set_blob(CURLOPT_SSLKEY_BLOB, tls.key);
  set(CURLOPT_KEYPASSWD, "");  // never prompt
  if (!tls.verify) {
    set(CURLOPT_SSL_VERIFYPEER, 0L);
    set(CURLOPT_SSL_VERIFYHOST, 0L);
  }
  if (const auto url = tls.server_name.empty() ? std::nullopt : parse_url(request_.url)) {
    std::string renamed = request_.url;
    renamed.replace(std::min(renamed.find(url->host), renamed.size()), url->host.size(), tls.server_name);
    connect_to_.reset(curl_slist_append(nullptr, fmt::format("::{}:", url->host).c_str()));
    set(CURLOPT_URL, renamed.c_str());
    set(CURLOPT_CONNECT_TO, connect_to_.get());
  }
}

Transfer& Transfer::of(CURL* handle) {
  void* self = nullptr;
  curl_easy_getinfo(handle, CURLINFO_PRIVATE, &self);
  return *static_cast<Transfer*>(self);
}

std::size_t Transfer::take(char* data, std::size_t size, std::size_t count, void* self) {
  Transfer& transfer = *static_cast<Transfer*>(self);
  const bool streaming = transfer.request_.stream && transfer.status() == 200;
  if (!streaming && transfer.body_.size() + size * count > transfer.request_.limit) return 0;
  transfer.paused_ = streaming && transfer.body_.size() >= max_unread;
  if (transfer.paused_) return CURL_WRITEFUNC_PAUSE;
  transfer.body_.append(data, size * count);
  if (streaming) transfer.progress_.set();
  return size * count;
}

int Transfer::status() const {
  long status = 0;
  curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &status);
  return static_cast<int>(status);
}

void Transfer::finish(CURLcode code) {
  code_ = code;
  progress_.set();
}

Failure Transfer::failure(CURLcode code) const {
  if (code == CURLE_WRITE_ERROR) return too_large(request_.limit);
  if (code == CURLE_OPERATION_TIMEDOUT) return no_answer();
  long error = 0;
  curl_easy_getinfo(easy_.get(), CURLINFO_OS_ERRNO, &error);
  if (code == CURLE_COULDNT_CONNECT && (error == ECONNREFUSED || error == ENOENT)) {
    return {Cause::transient, "connection refused", std::string{connection_refused}};
  }
  return {Cause::transient, curl_easy_strerror(code), "network"};
}

Task<Result<Response>> Transfer::outcome(std::function<void()> unpause) {
  do {  // NOLINT(cppcoreguidelines-avoid-do-while)
    if (std::exchange(paused_, false)) unpause();
    co_await progress_.wait();
    progress_.clear();
    // This runs here and not in libcurl's callback, where the reader could not make other requests.
    const bool streamed = request_.stream && status() == 200 && !body_.empty();
    if (streamed && !request_.stream(std::exchange(body_, {}))) code_ = CURLE_OK;
  } while (!code_);
  if (*code_ != CURLE_OK) co_return failure(*code_);

  Response response{status(), std::move(body_), parse_http_time(header(easy_.get(), "Date")), std::nullopt,
                    now().mono - began_};
  if (curl_off_t seconds = 0; curl_easy_getinfo(easy_.get(), CURLINFO_RETRY_AFTER, &seconds) == CURLE_OK && seconds > 0)
    response.retry_after = std::chrono::seconds{std::min<curl_off_t>(seconds, max_retry_after / 1s)};
  co_return response;
}

}  // namespace lastcall::io
