#include "lastcall/workload/registry.hpp"

#include "lastcall/workload/allocations/allocations.hpp"
#include "lastcall/workload/containers/containers.hpp"
#include "lastcall/workload/ecs/ecs.hpp"
#include "lastcall/workload/holds/holds.hpp"
#include "lastcall/workload/kubernetes/kubernetes.hpp"
#include "lastcall/workload/load_balancer/load_balancer.hpp"
#include "lastcall/workload/units/units.hpp"

namespace lastcall::workload {

const std::vector<Descriptor>& descriptors() {
  static const std::vector<Descriptor> all{
      kubernetes::descriptor(), ecs::descriptor(),   allocations::descriptor(), load_balancer::descriptor(),
      containers::descriptor(), units::descriptor(), holds::descriptor(),
  };
  return all;
}

const config::Keys& config_keys() {
  static const config::Keys all = [] {
    config::Keys keys;
    for (const Descriptor& descriptor : descriptors()) std::ranges::copy(descriptor.keys, std::back_inserter(keys));
    return config::all_keys(keys);
  }();
  return all;
}

Workloads create_all(Clients& clients, const config::Config& config) {
  Workloads workloads;
  for (const Descriptor& descriptor : descriptors()) workloads.push_back(descriptor.create(clients, config));
  return workloads;
}

}  // namespace lastcall::workload
