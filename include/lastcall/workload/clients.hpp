#pragma once

#include "lastcall/aws/api.hpp"
#include "lastcall/io/bus.hpp"

namespace lastcall::workload {

/// The process's one set of clients.
struct Clients {
  Clients(io::Loop& event_loop, aws::Environment environment, std::string bus_address)
      : loop(event_loop),
        http(loop),
        instance(http, std::move(environment)),
        api(http, instance),
        bus(loop, std::move(bus_address)) {}

  io::Loop& loop;
  io::HttpClient http;
  aws::Instance instance;
  aws::Api api;
  io::Bus bus;
};

}  // namespace lastcall::workload
