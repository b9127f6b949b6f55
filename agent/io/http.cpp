#include "lastcall/io/http.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <map>

#include "lastcall/io/background.hpp"
#include "lastcall/io/files.hpp"
#include "lastcall/io/transfer.hpp"

namespace lastcall::io {

namespace asio = boost::asio;

/// Tells libcurl when its sockets and its timer are due. Handlers hold it weakly, as they can outlive it.
class HttpClient::Multi : public std::enable_shared_from_this<Multi> {
 public:
  explicit Multi(Loop& loop) : loop_(loop), timer_(loop) {
    curl_multi_setopt(multi_, CURLMOPT_SOCKETFUNCTION, &Multi::on_socket);
    curl_multi_setopt(multi_, CURLMOPT_SOCKETDATA, this);
    curl_multi_setopt(multi_, CURLMOPT_TIMERFUNCTION, &Multi::on_timer);
    curl_multi_setopt(multi_, CURLMOPT_TIMERDATA, this);
    curl_multi_setopt(multi_, CURLMOPT_MAXCONNECTS, kept_connections);
  }
  Multi(const Multi&) = delete;
  Multi& operator=(const Multi&) = delete;
  ~Multi() { curl_multi_cleanup(multi_); }

  /// A transfer's time in the multi handle.
  class Visit {
   public:
    Visit(Multi& multi, const Transfer& transfer) : multi_(multi), easy_(transfer.handle()) {
      curl_multi_add_handle(multi_.multi_, easy_);
      multi_.drive(CURL_SOCKET_TIMEOUT, 0);  // connect in this turn of the loop
    }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit() {
      curl_multi_remove_handle(multi_.multi_, easy_);
      multi_.set_timer();
    }

   private:
    Multi& multi_;
    CURL* easy_;
  };

 private:
  static constexpr long kept_connections = 64;

  /// The descriptor stays libcurl's.
  struct Socket {
    Socket(Loop& loop, int fd) : descriptor(loop, fd) {}
    Socket(const Socket&) = delete;
    Socket& operator=(const Socket&) = delete;
    ~Socket() { descriptor.release(); }

    asio::posix::stream_descriptor descriptor;
    int wanted = 0;
    int armed = 0;
  };

  static int on_socket(CURL* /*easy*/, curl_socket_t fd, int what, void* self, void* /*unused*/) {
    Multi& multi = *static_cast<Multi*>(self);
    if (what == CURL_POLL_REMOVE) {
      multi.sockets_.erase(fd);
      return 0;
    }
    auto& socket = multi.sockets_[fd];
    if (!socket) socket = std::make_shared<Socket>(multi.loop_, fd);
    socket->wanted = what;
    multi.arm(socket);
    return 0;
  }

  static int on_timer(CURLM* /*multi*/, long milliseconds, void* self) {
    static_cast<Multi*>(self)->timeout_ = Duration{milliseconds};
    return 0;
  }

  /// Only once libcurl has returned: it changes its mind within a call, and each change would cost a system call.
  void set_timer() {
    const auto timeout = std::exchange(timeout_, std::nullopt);
    if (!timeout) return;
    timer_.cancel();
    if (*timeout < Duration{}) return;
    timer_.expires_after(*timeout);
    timer_.async_wait([weak = weak_from_this()](boost::system::error_code error) {
      if (const auto alive = weak.lock(); alive && !error) alive->drive(CURL_SOCKET_TIMEOUT, 0);
    });
  }

  void arm(const std::shared_ptr<Socket>& socket) {
    using Descriptor = asio::posix::stream_descriptor;
    for (const int direction : {CURL_POLL_IN, CURL_POLL_OUT}) {
      if ((socket->wanted & ~socket->armed & direction) == 0) continue;
      socket->armed |= direction;
      socket->descriptor.async_wait(direction == CURL_POLL_IN ? Descriptor::wait_read : Descriptor::wait_write,
                                    [this, weak = std::weak_ptr{socket}, direction](boost::system::error_code) {
                                      if (!weak.expired()) on_ready(weak, direction);
                                    });
    }
  }

  void on_ready(const std::weak_ptr<Socket>& weak, int direction) {
    auto socket = weak.lock();
    socket->armed &= ~direction;
    const int fd = socket->descriptor.native_handle();
    socket.reset();  // libcurl may be about to close it
    drive(fd, direction == CURL_POLL_IN ? CURL_CSELECT_IN : CURL_CSELECT_OUT);
    if (const auto still = weak.lock()) arm(still);
  }

  void drive(curl_socket_t fd, int events) {
    int count = 0;
    curl_multi_socket_action(multi_, fd, events, &count);
    while (const CURLMsg* message = curl_multi_info_read(multi_, &count)) {
      if (message->msg == CURLMSG_DONE) Transfer::of(message->easy_handle).finish(message->data.result);
    }
    set_timer();
  }

  Loop& loop_;
  asio::steady_timer timer_;
  std::optional<Duration> timeout_;  ///< newly asked for; negative for none
  std::map<curl_socket_t, std::shared_ptr<Socket>> sockets_;
  CURLM* multi_ = curl_multi_init();
};

/// libcurl would read a CA file on the loop, so it is given a copy in memory. It caches what it has parsed only where
/// that came by a path.
class HttpClient::CaFile {
 public:
  /// With an empty `file`, the system's bundle.
  CaFile(Loop& loop, std::string file) : copy_(loop, 1h, [file = std::move(file)] { return copy_of(file); }) {}

  Task<Result<std::string>> path() {
    const auto copy = co_await copy_.get();
    if (!copy) co_return fail(Cause::transient, "the CA certificates cannot be read, as their disk does not answer");
    if (!copy->memory) copy_.expire();
    if (copy->memory && !memory_) memory_ = copy->memory;
    // A newer copy takes over the descriptor of the first, which calls in flight may be about to open.
    if (copy->memory && copy->memory != memory_) dup3(copy->memory->get(), memory_->get(), O_CLOEXEC);
    co_return memory_ ? path_of(*memory_) : copy->file;
  }

 private:
  struct Copy {
    std::string file;
    std::shared_ptr<const Fd> memory;  ///< none where it could not be made: libcurl then says what is wrong
  };

  static std::string path_of(const Fd& fd) { return fmt::format("/proc/self/fd/{}", fd.get()); }

  /// A static binary cannot know at build time which distribution it will run on.
  static std::string system_bundle() {
    for (const char* path : {"/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/certs/ca-certificates.crt",
                             "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
      if (io::exists(path)) return path;
    }
    return {};
  }

  static Copy copy_of(const std::string& named) {
    constexpr std::size_t limit = std::size_t{4} * 1024 * 1024;
    Copy copy{named.empty() ? system_bundle() : named, nullptr};
    const auto text = read_file(copy.file, limit);
    auto memory = std::make_shared<const Fd>(memfd_create("ca-certificates", MFD_CLOEXEC));
    if (text && write(memory->get(), text->data(), text->size()) == std::ssize(*text) && io::exists(path_of(*memory)))
      copy.memory = std::move(memory);
    return copy;
  }

  FileCache<Copy> copy_;
  std::shared_ptr<const Fd> memory_;
};

Task<Result<std::string>> HttpClient::ca_path(std::string file) {
  auto& known = ca_files_[file];
  if (!known) known = std::make_shared<CaFile>(loop_, file);
  return known->path();
}

HttpClient::HttpClient(Loop& loop) : loop_(loop) {
  [[maybe_unused]] static const CURLcode once = curl_global_init(CURL_GLOBAL_DEFAULT);
  multi_ = std::make_shared<Multi>(loop);
}

HttpClient::~HttpClient() = default;

Task<Result<Response>> HttpClient::send(Request request) {
  const auto breaks_line = [](const std::string& header) {
    return std::ranges::any_of(header, [](unsigned char c) { return c < ' '; });
  };
  if (std::ranges::any_of(request.headers, breaks_line))
    co_return fail(Cause::invalid, "a header holds a control character");
  request.direct |= direct_;

  const bool secure = !request.url.starts_with("http://");
  const bool own_ca = request.tls && !request.tls->ca.empty();
  Transfer::CaPaths ca;
  if (secure && !own_ca) {
    const std::string file = request.tls ? request.tls->ca_file : "";
    const auto path = co_await ca_path(file);
    if (!path) co_return path.error();
    ca.server = *path;
  }
  if (secure && uses_secure_proxy(request)) {
    const auto path = co_await ca_path("");
    if (!path) co_return path.error();
    ca.proxy = *path;
  }

  Transfer transfer{loop_, request, ca};
  if (!transfer.handle()) co_return fail(Cause::transient, "out of memory");
  const Multi::Visit visit{*multi_, transfer};
  co_return co_await transfer.outcome();
}

Failure Response::failure() const {
  Cause cause = Cause::invalid;
  if (status >= 500 || status == 408) cause = Cause::transient;
  if (status == 429 || status == 503) cause = Cause::throttled;
  if (status == 401 || status == 403) cause = Cause::denied;
  if (status == 404) cause = Cause::absent;
  return {cause, fmt::format("HTTP {}", status), std::to_string(status), retry_after};
}

std::optional<Url> parse_url(const std::string& text) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url{curl_url(), curl_url_cleanup};
  if (text.find('\0') != std::string::npos || curl_url_set(url.get(), CURLUPART_URL, text.c_str(), 0) != CURLUE_OK)
    return std::nullopt;
  const auto part = [&](CURLUPart which) {
    char* found = nullptr;
    curl_url_get(url.get(), which, &found, 0);
    const std::unique_ptr<char, decltype(&curl_free)> owned{found, curl_free};
    return std::string{found ? found : ""};
  };
  Url parts{part(CURLUPART_SCHEME), part(CURLUPART_HOST), part(CURLUPART_PORT)};
  if (parts.scheme != "http" && parts.scheme != "https") return std::nullopt;
  return parts;
}

}  // namespace lastcall::io
