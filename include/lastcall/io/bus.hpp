#pragma once

#include "lastcall/io/files.hpp"
#include "lastcall/io/json.hpp"
#include "lastcall/io/task.hpp"

namespace lastcall::io {

/// A D-Bus reply or signal.
struct Message {
  /// The list of its arguments. A struct is a list, a variant is its content, and a number is at most INT64_MAX.
  json::Value body;
  std::shared_ptr<const Fd> descriptor{};  ///< if it carries one
};

/// A method, property or signal.
struct Member {
  std::string service;
  std::string path;
  std::string interface;
  std::string name;
};

/// One kind of signal from the owner of one name, until the connection is lost.
class Subscription {
 public:
  virtual ~Subscription() = default;

  /// Ends when there is a signal to take, or the connection is lost.
  virtual Task<> wait() = 0;
  virtual Task<std::optional<Message>> take() = 0;
  [[nodiscard]] virtual bool lost() const = 0;
};

/// A D-Bus client. It connects at the first call, and reconnects at the first call after a lost connection.
class Bus {
 public:
  /// With an empty address there is no bus, and every call fails as `absent`.
  Bus(Loop& loop, std::string address) : loop_(loop), address_(std::move(address)) {}

  /// DBUS_SYSTEM_BUS_ADDRESS, or the usual socket.
  static std::string system_address();

  /// Every method that the agent uses takes only strings. A failure's `code` is the D-Bus error name.
  Task<Result<Message>> call(Member method, std::vector<std::string> arguments = {});

  Task<Result<json::Value>> property(Member property) {
    const Member get{property.service, property.path, "org.freedesktop.DBus.Properties", "Get"};
    const std::vector<std::string> arguments{property.interface, property.name};
    const Result<Message> reply = co_await call(get, arguments);
    if (!reply) co_return reply.error();
    co_return json::at(reply->body, "/0");
  }

  Result<std::unique_ptr<Subscription>> subscribe(const Member& signal);

  [[nodiscard]] Loop& loop() const { return loop_; }

 private:
  class Connection;
  class Signals;
  Result<std::shared_ptr<Connection>> connect();

  Loop& loop_;
  std::string address_;
  std::shared_ptr<Connection> connection_;
};

}  // namespace lastcall::io
