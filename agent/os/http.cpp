#include "lastcall/io/http.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <map>

#include "lastcall/io/background.hpp"
#include "lastcall/io/files.hpp"
#include "lastcall/os/borrowed_fd.hpp"
#include "lastcall/os/plain_get.hpp"
#include "lastcall/os/transfer.hpp"

namespace lastcall::io {
namespace {

namespace asio = boost::asio;

/// Tells libcurl when its sockets and its timer are due. Handlers hold it weakly, as they can outlive it.
class Multi : public std::enable_shared_from_this<Multi> {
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

  /// Keeps a transfer in the multi handle.
  class ActiveTransfer {
   public:
    ActiveTransfer(Multi& multi, const Transfer& transfer) : multi_(multi), easy_(transfer.handle()) {
      curl_multi_add_handle(multi_.multi_, easy_);
      multi_.drive(CURL_SOCKET_TIMEOUT, 0);  // start connecting at once
    }
    ActiveTransfer(const ActiveTransfer&) = delete;
    ActiveTransfer& operator=(const ActiveTransfer&) = delete;
    ~ActiveTransfer() {
      curl_multi_remove_handle(multi_.multi_, easy_);
      multi_.set_timer();
    }

    void unpause() const {
      curl_easy_pause(easy_, CURLPAUSE_CONT);
      multi_.set_timer();
    }

   private:
    Multi& multi_;
    CURL* easy_;
  };

 private:
  static constexpr long kept_connections = 64;

  struct Socket {
    Socket(Loop& loop, int fd) : descriptor(loop, fd) {}

    BorrowedFd descriptor;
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

  /// Called only after libcurl returns: it can change the timeout several times in a call, and each would cost a system
  /// call.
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
    for (const int direction : {CURL_POLL_IN, CURL_POLL_OUT}) {
      if ((socket->wanted & ~socket->armed & direction) == 0) continue;
      socket->armed |= direction;
      socket->descriptor.async_wait(direction == CURL_POLL_IN ? BorrowedFd::wait_read : BorrowedFd::wait_write,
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

/// libcurl would read a CA file on the loop, so it gets a copy in memory. The copy has a path, because libcurl caches
/// the parsed certificates only for a path.
class CaFile {
 public:
  /// With an empty `file`, the system's bundle.
  CaFile(Loop& loop, std::string file) : copy_(loop, 1h, [file = std::move(file)] { return copy_of(file); }) {}

  Task<Result<std::string>> path() {
    const auto copy = co_await copy_.get();
    if (!copy) co_return fail(Cause::transient, "the CA certificates cannot be read, as their disk does not answer");
    if (!copy->memory) copy_.expire();
    if (copy->memory && !memory_) memory_ = copy->memory;
    // A newer copy replaces the first under the same descriptor, because calls in flight may be about to open that.
    if (copy->memory && copy->memory != memory_) dup3(copy->memory->get(), memory_->get(), O_CLOEXEC);
    if (memory_) co_return path_of(*memory_);
    co_return copy->file;
  }

 private:
  struct Copy {
    Result<std::string> file;
    std::shared_ptr<const Fd>
        memory;  ///< none if the copy could not be made. libcurl then reports what is wrong with the file
  };

  static std::string path_of(const Fd& fd) { return fmt::format("/proc/self/fd/{}", fd.get()); }

  static Copy copy_of(const std::string& named) {
    constexpr std::size_t limit = std::size_t{4} * 1024 * 1024;
    Copy copy{named.empty() ? find_ca_bundle() : Result<std::string>{named}, nullptr};
    if (!copy.file) return copy;
    const auto text = read_file(*copy.file, limit);
    auto memory = std::make_shared<const Fd>(memfd_create("ca-certificates", MFD_CLOEXEC));
    if (text && write(memory->get(), text->data(), text->size()) == std::ssize(*text) && io::exists(path_of(*memory)))
      copy.memory = std::move(memory);
    return copy;
  }

  FileCache<Copy> copy_;
  std::shared_ptr<const Fd> memory_;
};

}  // namespace

class HttpClient::Impl {
 public:
  explicit Impl(Loop& loop) : multi(std::make_shared<Multi>(loop)), loop_(loop) {}

  Task<Result<std::string>> ca_path(const std::string& file) {
    return ca_files_.try_emplace(file, loop_, file).first->second.path();
  }

  std::shared_ptr<Multi> multi;

 private:
  Loop& loop_;
  std::map<std::string, CaFile> ca_files_;
};

HttpClient::HttpClient(Loop& loop) : loop_(loop) {
  [[maybe_unused]] static const CURLcode once = curl_global_init(CURL_GLOBAL_DEFAULT);
  impl_ = std::make_shared<Impl>(loop);
}

Task<Result<Response>> HttpClient::send(Request request) {
  const auto breaks_line = [](const std::string& header) {
    return std::ranges::any_of(header, [](unsigned char c) { return c < ' '; });
  };
  if (std::ranges::any_of(request.headers, breaks_line))
    co_return fail(Cause::invalid, "a header holds a control character");
  if (const auto address = request.poll ? plain_address(request.url) : std::nullopt)
    co_return co_await plain_get(loop_, *address, std::move(request));
  request.direct |= direct_;

  const bool secure = !request.url.starts_with("http://");
  const bool needs_ca = !request.tls || (request.tls->ca.empty() && request.tls->verify);
  Transfer::CaPaths ca;
  if (secure && needs_ca) {
    const std::string file = request.tls ? request.tls->ca_file : "";
    const auto path = co_await impl_->ca_path(file);
    if (!path) co_return path.error();
    ca.server = *path;
  }
  if (secure && uses_secure_proxy(request)) {
    const std::string system_bundle;
    const auto path = co_await impl_->ca_path(system_bundle);
    if (!path) co_return path.error();
    ca.proxy = *path;
  }

  Transfer transfer{loop_, request, ca};
  if (!transfer.handle()) co_return fail(Cause::transient, "out of memory");
  const Multi::ActiveTransfer active{*impl_->multi, transfer};
  const std::function unpause = [&active] { active.unpause(); };
  co_return co_await transfer.outcome(unpause);
}

}  // namespace lastcall::io
