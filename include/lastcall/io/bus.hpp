#pragma once

#include <deque>

#include "lastcall/io/files.hpp"
#include "lastcall/io/task.hpp"

struct sd_bus_message;
struct sd_bus_slot;

namespace lastcall::io {

/// A D-Bus reply or signal, read from front to back. What cannot be read comes back empty.
class Message {
 public:
  Message() = default;
  explicit Message(sd_bus_message* message);

  /// The unique name of the connection that sent it.
  [[nodiscard]] std::string sender() const;
  /// Whether it was sent to this connection alone, rather than to all that listen.
  [[nodiscard]] bool addressed() const;

  /// `type` is 's' or 'o'.
  std::string text(char type = 's');
  std::uint32_t u32();
  std::uint64_t u64();
  bool boolean();
  Fd descriptor();

  /// Steps into the array, struct or variant that comes next. False at the end of the one around it.
  bool enter();
  /// Steps out again, past whatever was not read.
  void leave();

 private:
  std::shared_ptr<sd_bus_message> message_;
};

struct Member {
  std::string service;
  std::string path;
  std::string interface;
  std::string name;
};

/// sd-bus on the loop. It connects at the first call, and again at the first call after it was lost.
class Bus {
  class Connection;

 public:
  /// Signals of one kind from the owner of one name, for as long as one connection lasts.
  class Subscription {
   public:
    Subscription(Bus& bus, std::string service) : bus_(bus), service_(std::move(service)), news_(bus.loop_) {}
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;
    ~Subscription();

    /// Ends once there is a signal to take, or the connection is lost.
    Task<> wait();
    Task<std::optional<Message>> take();
    [[nodiscard]] bool lost() const;

   private:
    friend class Bus;
    Bus& bus_;
    std::string service_;
    std::shared_ptr<Connection> connection_;
    sd_bus_slot* slot_ = nullptr;
    std::deque<Message> queue_;
    Flag news_;
  };

  /// With an empty address there is no bus, and every call fails as absent.
  Bus(Loop& loop, std::string address) : loop_(loop), address_(std::move(address)) {}

  /// DBUS_SYSTEM_BUS_ADDRESS, or the usual socket.
  static std::string system_address();

  /// Every method that the agent uses takes only strings. A failure's `code` is the D-Bus error name.
  Task<Result<Message>> call(Member method, std::vector<std::string> arguments = {});

  /// The message comes back ready to read the value.
  Task<Result<Message>> property(Member property);

  Result<std::unique_ptr<Subscription>> subscribe(const Member& signal);

  [[nodiscard]] Loop& loop() const { return loop_; }

 private:
  Result<std::shared_ptr<Connection>> connect();

  Loop& loop_;
  std::string address_;
  std::shared_ptr<Connection> connection_;
};

}  // namespace lastcall::io
