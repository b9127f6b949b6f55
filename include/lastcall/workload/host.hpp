#pragma once

#include "lastcall/aws/autoscaling.hpp"
#include "lastcall/config/config.hpp"
#include "lastcall/io/bus.hpp"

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

}  // namespace lastcall::workload
