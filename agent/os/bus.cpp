#include "lastcall/io/bus.hpp"

#include <fcntl.h>
#include <poll.h>
#include <systemd/sd-bus.h>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <deque>

#include "lastcall/io/process.hpp"
#include "lastcall/io/sync.hpp"

namespace lastcall::io {
namespace {

namespace asio = boost::asio;

/// The same as systemctl's. systemd answers nothing while it reloads, which can take many seconds.
constexpr Duration call_timeout = 25s;

/// Any local user can send messages to this connection. A flood must neither block the loop nor fill the memory.
constexpr int max_messages_at_once = 100;
constexpr std::size_t max_unverified_signals = 16;

template <class T>
T read_basic(sd_bus_message* message, char type) {
  T value{};
  return sd_bus_message_read_basic(message, type, static_cast<void*>(&value)) > 0 ? value : T{};
}

json::Value read_number(sd_bus_message* message, char type) {
  if (type == 'u') return read_basic<std::uint32_t>(message, type);
  return static_cast<std::int64_t>(std::min<std::uint64_t>(read_basic<std::uint64_t>(message, type), INT64_MAX));
}

/// Reads to the end of the current container. A type that the agent has no use for becomes null.
json::array read_values(sd_bus_message* message, Message& into) {
  json::array values;
  char type = 0;
  const char* contents = nullptr;
  while (sd_bus_message_peek_type(message, &type, &contents) > 0) {
    json::Value& value = values.emplace_back(nullptr);
    if (contents) {
      if (sd_bus_message_enter_container(message, type, contents) <= 0) break;
      json::array inside = read_values(message, into);
      sd_bus_message_exit_container(message);
      value = type == 'v' && !inside.empty() ? inside.front() : json::Value(std::move(inside));
    } else if (type == 's' || type == 'o') {
      const char* text = read_basic<const char*>(message, type);
      if (!text) break;
      value = text;
    } else if (type == 'b') {
      value = read_basic<int>(message, type) != 0;
    } else if (type == 'u' || type == 't') {
      value = read_number(message, type);
    } else if (int fd = -1; type == 'h' && sd_bus_message_read_basic(message, type, &fd) > 0) {
      into.descriptor = std::make_shared<const Fd>(fcntl(fd, F_DUPFD_CLOEXEC, 3));
    } else if (sd_bus_message_skip(message, nullptr) <= 0) {
      break;
    }
  }
  return values;
}

Message decode(sd_bus_message* raw) {
  Message message;
  sd_bus_message_rewind(raw, 1);
  message.body = read_values(raw, message);
  return message;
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
  AsyncEvent answered;
  Result<Message> result;

  static int on_reply(sd_bus_message* reply, void* self, sd_bus_error* /*unused*/) {
    Pending& pending = *static_cast<Pending*>(self);
    const sd_bus_error* error = sd_bus_message_get_error(reply);
    pending.result = error ? Result<Message>{failure_of(*error)} : Result<Message>{decode(reply)};
    pending.answered.set();
    return 0;
  }
};

}  // namespace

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
    // Use a copy, because sd-bus can close its own at any time.
    const int copy = fcntl(sd_bus_get_fd(bus), F_DUPFD_CLOEXEC, 3);
    if (copy < 0) return -errno;
    socket_.assign(copy);
    return 0;
  }

  void pump() {
    int status = 1;
    for (int count = 0; status > 0 && count < max_messages_at_once; ++count) status = sd_bus_process(bus, nullptr);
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
  AsyncEvent lost;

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
  Pending pending{AsyncEvent{loop_}, fail(Cause::transient, "{}: no answer on the system bus", method.name)};
  sd_bus_slot* slot = nullptr;
  if (status >= 0) status = sd_bus_call_async(bus, &slot, raw, &Pending::on_reply, &pending, UINT64_MAX);
  const std::unique_ptr<sd_bus_slot, decltype(&sd_bus_slot_unref)> registered{slot, sd_bus_slot_unref};
  (*connection)->pump();
  if (status < 0) co_return system_failure(method.name, -status).as(Cause::transient);
  co_await pending.answered.wait_for(call_timeout);
  co_return pending.result;
}

class Bus::Signals final : public Subscription {
 public:
  Signals(Bus& bus, std::shared_ptr<Connection> connection, std::string service)
      : bus_(bus), connection_(std::move(connection)), service_(std::move(service)), received_(bus.loop_) {}
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals() override { sd_bus_slot_unref(slot_); }

  int match(const Member& signal) {
    const int status =
        sd_bus_match_signal_async(connection_->bus, &slot_, signal.service.c_str(), signal.path.c_str(),
                                  signal.interface.c_str(), signal.name.c_str(), on_signal, nullptr, this);
    connection_->pump();
    return status;
  }

  Task<> wait() override {
    received_.clear();
    if (queue_.empty() && !lost()) co_await race(received_.wait(), connection_->lost.wait());
  }

  /// The bus checks the sender of a broadcast. It does not check a signal that is addressed to us, so this does.
  Task<std::optional<Message>> take() override {
    const Member get_owner{"org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus", "GetNameOwner"};
    const std::vector<std::string> name{service_};
    // Only the signals that are queued now, because more can arrive during each check.
    for (std::size_t left = queue_.size(); left > 0 && !queue_.empty(); --left) {
      const Raw message = std::move(queue_.front());
      queue_.pop_front();
      if (!is_addressed(message.get())) co_return decode(message.get());
      const auto owner = co_await bus_.call(get_owner, name);
      const char* sender = sd_bus_message_get_sender(message.get());
      if (owner && sender && json::text(owner->body, "/0") == sender) co_return decode(message.get());
    }
    co_return std::nullopt;
  }

  [[nodiscard]] bool lost() const override { return connection_->lost.is_set(); }

 private:
  using Raw = std::shared_ptr<sd_bus_message>;

  static bool is_addressed(sd_bus_message* message) { return sd_bus_message_get_destination(message) != nullptr; }

  static int on_signal(sd_bus_message* message, void* self, sd_bus_error* /*unused*/) {
    Signals& signals = *static_cast<Signals*>(self);
    if (is_addressed(message) && signals.queue_.size() >= max_unverified_signals) return 0;
    signals.queue_.emplace_back(sd_bus_message_ref(message), sd_bus_message_unref);
    signals.received_.set();
    return 0;
  }

  Bus& bus_;
  std::shared_ptr<Connection> connection_;
  std::string service_;
  sd_bus_slot* slot_ = nullptr;
  std::deque<Raw> queue_;
  AsyncEvent received_;
};

Result<std::unique_ptr<Subscription>> Bus::subscribe(const Member& signal) {
  const auto connection = connect();
  if (!connection) return connection.error();
  auto signals = std::make_unique<Signals>(*this, *connection, signal.service);
  if (const int status = signals->match(signal); status < 0)
    return system_failure(signal.name, -status).as(Cause::transient);
  return std::unique_ptr<Subscription>{std::move(signals)};
}

}  // namespace lastcall::io
