#include "lastcall/io/bus.hpp"

#include <fcntl.h>
#include <poll.h>
#include <systemd/sd-bus.h>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>

#include "lastcall/io/text.hpp"

namespace lastcall::io {
namespace {

namespace asio = boost::asio;

/// As systemctl allows. systemd answers nothing while it reloads, which can take many seconds.
constexpr Duration call_timeout = 25s;

/// Any local user can send this connection messages. A flood of them must neither hold the loop nor fill the memory.
constexpr int most_messages_at_once = 100;
constexpr std::size_t most_unverified_signals = 16;

template <class T>
T read_basic(sd_bus_message* message, char type) {
  T value{};
  return sd_bus_message_read_basic(message, type, static_cast<void*>(&value)) > 0 ? value : T{};
}

Failure failure_of(const sd_bus_error& error) {
  const std::string_view name = error.name;
  Cause cause = Cause::transient;
  if (name.ends_with(".AccessDenied") || name.ends_with("AuthorizationRequired")) cause = Cause::denied;
  if (name.ends_with(".ServiceUnknown") || name.ends_with(".NoSuchUnit") || name.ends_with(".UnknownProperty"))
    cause = Cause::absent;
  return {cause, error.message ? error.message : error.name, error.name};
}

struct Pending {
  Flag answered;
  Result<Message> result;

  static int on_reply(sd_bus_message* reply, void* self, sd_bus_error* /*unused*/) {
    Pending& pending = *static_cast<Pending*>(self);
    const sd_bus_error* error = sd_bus_message_get_error(reply);
    pending.result = error ? Result<Message>{failure_of(*error)} : Result<Message>{Message{reply}};
    pending.answered.set();
    return 0;
  }
};

}  // namespace

Message::Message(sd_bus_message* message) : message_(sd_bus_message_ref(message), sd_bus_message_unref) {}

std::string Message::sender() const {
  const char* name = sd_bus_message_get_sender(message_.get());
  return name ? name : "";
}

bool Message::addressed() const { return sd_bus_message_get_destination(message_.get()) != nullptr; }

std::string Message::text(char type) {
  const char* value = read_basic<const char*>(message_.get(), type);
  return value ? value : "";
}

std::uint32_t Message::u32() { return read_basic<std::uint32_t>(message_.get(), 'u'); }
std::uint64_t Message::u64() { return read_basic<std::uint64_t>(message_.get(), 't'); }
bool Message::boolean() { return read_basic<int>(message_.get(), 'b') != 0; }

Fd Message::descriptor() {
  int fd = -1;
  return sd_bus_message_read_basic(message_.get(), 'h', &fd) > 0 ? Fd{fcntl(fd, F_DUPFD_CLOEXEC, 3)} : Fd{};
}

bool Message::enter() {
  char type = 0;
  const char* contents = nullptr;
  return sd_bus_message_peek_type(message_.get(), &type, &contents) > 0 && contents &&
         sd_bus_message_enter_container(message_.get(), type, contents) > 0;
}

void Message::leave() {
  while (sd_bus_message_at_end(message_.get(), 0) == 0 && sd_bus_message_skip(message_.get(), nullptr) > 0) {
  }
  sd_bus_message_exit_container(message_.get());
}

/// Its callbacks only set flags, so nothing ever re-enters sd-bus.
class Bus::Connection : public std::enable_shared_from_this<Connection> {
 public:
  explicit Connection(Loop& loop) : lost(loop), socket_(loop) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { sd_bus_close_unref(bus); }

  int open(const std::string& address) {
    int status = sd_bus_new(&bus);
    if (status >= 0) status = sd_bus_set_address(bus, address.c_str());
    if (status >= 0) status = sd_bus_set_bus_client(bus, 1);
    if (status >= 0) status = sd_bus_start(bus);
    if (status < 0) return status;
    // A copy, as sd-bus closes its own when it sees fit.
    const int copy = fcntl(sd_bus_get_fd(bus), F_DUPFD_CLOEXEC, 3);
    if (copy < 0) return -errno;
    socket_.assign(copy);
    return 0;
  }

  void pump() {
    int status = 1;
    for (int count = 0; status > 0 && count < most_messages_at_once; ++count) status = sd_bus_process(bus, nullptr);
    if (status > 0) return pump_later();
    const int events = status < 0 ? status : sd_bus_get_events(bus);
    if (events < 0) {
      socket_.close();
      return lost.set();
    }
    arm(asio::posix::stream_descriptor::wait_read, reading_);
    if ((events & POLLOUT) != 0) arm(asio::posix::stream_descriptor::wait_write, writing_);
  }

  sd_bus* bus = nullptr;
  Flag lost;

 private:
  void pump_later() {
    if (std::exchange(posted_, true)) return;
    asio::post(socket_.get_executor(), [weak = weak_from_this()] {
      if (const auto self = weak.lock()) {
        self->posted_ = false;
        self->pump();
      }
    });
  }

  void arm(asio::posix::stream_descriptor::wait_type direction, bool& armed) {
    if (std::exchange(armed, true)) return;
    socket_.async_wait(direction, [weak = weak_from_this(), &armed](boost::system::error_code error) {
      if (const auto self = weak.lock(); self && !error) {
        armed = false;
        self->pump();
      }
    });
  }

  asio::posix::stream_descriptor socket_;
  bool reading_ = false;
  bool writing_ = false;
  bool posted_ = false;
};

std::string Bus::system_address() {
  const std::string named = environment("DBUS_SYSTEM_BUS_ADDRESS");
  return named.empty() ? "unix:path=/run/dbus/system_bus_socket" : named;
}

Result<std::shared_ptr<Bus::Connection>> Bus::connect() {
  if (connection_ && !connection_->lost.is_set()) return connection_;
  if (address_.empty()) return fail(Cause::absent, "there is no system bus");
  auto fresh = std::make_shared<Connection>(loop_);
  if (const int status = fresh->open(address_); status < 0) {
    return system_failure("the system bus at " + address_, -status).as(Cause::transient);
  }
  return connection_ = std::move(fresh);
}

Task<Result<Message>> Bus::call(Member method, std::vector<std::string> arguments) {
  const auto connection = connect();
  if (!connection) co_return connection.error();
  sd_bus* bus = (*connection)->bus;

  sd_bus_message* raw = nullptr;
  int status = sd_bus_message_new_method_call(bus, &raw, method.service.c_str(), method.path.c_str(),
                                              method.interface.c_str(), method.name.c_str());
  const std::unique_ptr<sd_bus_message, decltype(&sd_bus_message_unref)> message{raw, sd_bus_message_unref};
  for (const std::string& argument : arguments) {
    if (status >= 0) status = sd_bus_message_append_basic(raw, 's', argument.c_str());
  }
  Pending pending{Flag{loop_}, fail(Cause::transient, "{}: no answer on the system bus", method.name)};
  sd_bus_slot* slot = nullptr;
  if (status >= 0) status = sd_bus_call_async(bus, &slot, raw, &Pending::on_reply, &pending, UINT64_MAX);
  const std::unique_ptr<sd_bus_slot, decltype(&sd_bus_slot_unref)> registered{slot, sd_bus_slot_unref};
  (*connection)->pump();
  if (status < 0) co_return system_failure(method.name, -status).as(Cause::transient);
  co_await race(pending.answered.wait(), sleep(call_timeout));
  co_return pending.result;
}

Task<Result<Message>> Bus::property(Member property) {
  const Member get{property.service, property.path, "org.freedesktop.DBus.Properties", "Get"};
  const std::vector<std::string> arguments{property.interface, property.name};
  Result<Message> reply = co_await call(get, arguments);
  if (reply) reply->enter();
  co_return reply;
}

Result<std::unique_ptr<Bus::Subscription>> Bus::subscribe(const Member& signal) {
  const auto connection = connect();
  if (!connection) return connection.error();
  auto subscription = std::make_unique<Subscription>(*this, signal.service);
  subscription->connection_ = *connection;
  const auto on_signal = [](sd_bus_message* message, void* self, sd_bus_error* /*unused*/) {
    Subscription& to = *static_cast<Subscription*>(self);
    Message received{message};
    if (received.addressed() && to.queue_.size() >= most_unverified_signals) return 0;
    to.queue_.push_back(std::move(received));
    to.news_.set();
    return 0;
  };
  const int status =
      sd_bus_match_signal_async((*connection)->bus, &subscription->slot_, signal.service.c_str(), signal.path.c_str(),
                                signal.interface.c_str(), signal.name.c_str(), on_signal, nullptr, subscription.get());
  (*connection)->pump();
  if (status < 0) return system_failure(signal.name, -status).as(Cause::transient);
  return subscription;
}

Bus::Subscription::~Subscription() { sd_bus_slot_unref(slot_); }

Task<> Bus::Subscription::wait() {
  news_.clear();
  if (queue_.empty() && !lost()) co_await race(news_.wait(), connection_->lost.wait());
}

/// The bus checks the sender of a broadcast against the subscription. A signal that is addressed to us skips that.
Task<std::optional<Message>> Bus::Subscription::take() {
  const Member get_owner{"org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus", "GetNameOwner"};
  const std::vector<std::string> name{service_};
  // Only those that are here now, as more can come during each check.
  for (std::size_t left = queue_.size(); left > 0 && !queue_.empty(); --left) {
    Message message = std::move(queue_.front());
    queue_.pop_front();
    if (!message.addressed()) co_return message;
    auto owner = co_await bus_.call(get_owner, name);
    if (owner && owner->text() == message.sender()) co_return message;
  }
  co_return std::nullopt;
}

bool Bus::Subscription::lost() const { return connection_->lost.is_set(); }

}  // namespace lastcall::io
