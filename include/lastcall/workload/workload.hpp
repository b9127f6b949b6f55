#pragma once

#include "lastcall/aws/autoscaling.hpp"
#include "lastcall/config/config.hpp"
#include "lastcall/core/event.hpp"
#include "lastcall/io/bus.hpp"
#include "lastcall/workload/finding.hpp"

namespace lastcall::workload {

/// The configuration, and the clients that everything on this host shares.
struct Host {
  Host(io::Loop& on, config::Config settings, aws::Environment environment, std::string bus_address)
      : loop(on),
        config(std::move(settings)),
        http(on),
        instance(http, std::move(environment)),
        api(http, instance),
        autoscaling(on, api),
        bus(on, std::move(bus_address)) {}

  io::Loop& loop;
  config::Config config;
  io::HttpClient http;
  aws::Instance instance;
  aws::Api api;
  aws::AutoScaling autoscaling;
  io::Bus bus;
};

/// A workload's line to the core.
class Link {
 public:
  virtual ~Link() = default;

  /// What `remember` was last given, in this process or an earlier one; empty after an undo.
  [[nodiscard]] virtual std::string record() const = 0;
  /// It is in the journal when this returns, so call it before the change that it undoes.
  virtual void remember(std::string record) = 0;

  virtual void list(std::vector<core::Item> items) = 0;
  virtual void changed(core::Item item) = 0;
  virtual void gone(std::string id, std::optional<core::Problem> problem) = 0;
};

struct Readiness {
  std::optional<core::Wait> awaited{};
  bool has_work = false;
};

/// Something that runs on this host, or sends it work. It does as it is told, once, and says how that went: the core
/// decides order, times and retries. Failing as absent means that there is nothing to drain, or not yet.
class Workload {
 public:
  virtual ~Workload() = default;

  [[nodiscard]] virtual core::Traits traits() const = 0;

  /// Whether this host has it, by a quick local look. While it does not, only `discover` and `undo` are called.
  [[nodiscard]] virtual bool present() const = 0;

  /// Runs from start-up, to learn what would cost time in a drain.
  virtual Task<> discover() { co_return; }

  /// Stops new work from coming. It may be repeated, and never overlaps `undo`.
  virtual Task<Result<>> prepare(Link& link, core::Brief brief) = 0;

  /// Lists the items, then reports each change until it is cancelled.
  virtual Task<Result<>> watch(Link& link) = 0;

  /// Asks one item to leave, or makes it. Success is only that this was accepted.
  virtual Task<Result<>> remove(Link& link, std::string id, core::Manner manner, Duration grace) = 0;

  virtual Task<Result<>> undo(Link& link) = 0;

  /// For the launch gate.
  virtual Task<Readiness> ready(bool /*look_for_work*/) { co_return Readiness{}; }

  /// The items that a drain would find now, with what would block them. It changes nothing.
  virtual Task<Result<std::vector<core::Item>>> survey() = 0;

  /// For `doctor`: tries what a drain needs, as far as that changes nothing.
  virtual Task<Findings> examine() { co_return Findings{}; }
};

using Workloads = std::vector<std::unique_ptr<Workload>>;

std::unique_ptr<Workload> make_load_balancer(Host& host);
std::unique_ptr<Workload> make_kubernetes(Host& host);
std::unique_ptr<Workload> make_ecs(Host& host);
std::unique_ptr<Workload> make_units(Host& host);

}  // namespace lastcall::workload
