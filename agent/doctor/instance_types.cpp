#include "lastcall/doctor/instance_types.hpp"

#include "lastcall/aws/ec2.hpp"
#include "lastcall/doctor/capacity.hpp"
#include "lastcall/io/text.hpp"

namespace lastcall::doctor {
namespace {

/// What decides whether one instance type can stand in for another.
struct InstanceType {
  std::string name;
  std::int64_t vcpus = 0;
  std::int64_t memory = 0;
  std::int64_t gpu_memory = 0;
  std::int64_t storage = 0;
  std::string accelerators;        ///< their kinds and counts, as one text to compare
  std::set<std::string> features;  ///< each is something that an image or its work may rely on
  bool burstable = false;
  bool spot = false;
};

std::int64_t count_at(const json::Value& type, std::string_view pointer) {
  return std::clamp<std::int64_t>(io::parse_integer(json::text(type, pointer)).value_or(0), 0, INT32_MAX);
}

std::string accelerators_of(const json::Value& type) {
  std::string text;
  // One maker's GPUs run the same programs. Any other accelerator needs programs that are built for its model.
  for (const json::Value& gpu : json::list(type, "/gpuInfo/gpus"))
    text += fmt::format("{} {};", json::text(gpu, "/count"), json::text(gpu, "/manufacturer"));
  for (const char* kind : {"/fpgaInfo/fpgas", "/inferenceAcceleratorInfo/accelerators", "/neuronInfo/neuronDevices",
                           "/mediaAcceleratorInfo/accelerators"}) {
    for (const json::Value& device : json::list(type, kind))
      text += fmt::format("{} {};", json::text(device, "/count"), json::text(device, "/name"));
  }
  return text;
}

InstanceType read_type(const json::Value& type) {
  InstanceType read{.name = json::text(type, "/instanceType"),
                    .vcpus = count_at(type, "/vCpuInfo/defaultVCpus"),
                    .memory = count_at(type, "/memoryInfo/sizeInMiB"),
                    .gpu_memory = count_at(type, "/gpuInfo/totalGpuMemoryInMiB"),
                    .storage = count_at(type, "/instanceStorageInfo/totalSizeInGB"),
                    .accelerators = accelerators_of(type),
                    .burstable = json::text(type, "/burstablePerformanceSupported") == "true",
                    .spot = std::ranges::count(json::list(type, "/supportedUsageClasses"), json::Value("spot")) > 0};
  for (const char* list : {"/processorInfo/supportedArchitectures", "/supportedBootModes"}) {
    for (const json::Value& each : json::list(type, list)) read.features.insert(json::text(each));
  }
  read.features.erase("i386");  // some old types list it beside x86_64
  read.features.insert(json::text(type, "/bareMetal") == "true" ? "metal" : "virtual");
  if (json::text(type, "/hypervisor") == "nitro") read.features.insert("nitro");
  if (json::text(type, "/networkInfo/efaSupported") == "true") read.features.insert("efa");
  return read;
}

bool can_replace(const InstanceType& other, const InstanceType& type) {
  const auto fits = [](std::int64_t has, std::int64_t needs) { return has >= needs && has <= 2 * needs; };
  return other.spot && fits(other.vcpus, type.vcpus) && fits(other.memory, type.memory) &&
         other.accelerators == type.accelerators && other.gpu_memory >= type.gpu_memory &&
         other.storage >= type.storage && (!other.burstable || type.burstable) &&
         std::ranges::includes(other.features, type.features);
}

}  // namespace

Task<Result<std::vector<std::string>>> find_similar_types(aws::Api& api, std::string type,
                                                          std::set<std::string> listed) {
  aws::Parameters selection{{"InstanceType.1", type}};
  const auto own = co_await aws::ec2::describe_types(api, selection);
  if (!own) co_return own.error();
  if (own->empty()) co_return fail(Cause::absent, "EC2 does not describe {}", type);
  const std::int64_t vcpus = read_type(own->front()).vcpus;

  // Sizes go up in these steps.
  selection = {{"Filter.1.Name", "vcpu-info.default-vcpus"},
               {"Filter.1.Value.1", std::to_string(vcpus)},
               {"Filter.1.Value.2", std::to_string(vcpus * 3 / 2)},
               {"Filter.1.Value.3", std::to_string(vcpus * 2)}};
  const auto described = co_await aws::ec2::describe_types(api, selection);
  if (!described) co_return described.error();
  co_return choose_similar_types(own->front(), *described, std::move(listed));
}

std::vector<std::string> choose_similar_types(const json::Value& type, std::span<const json::Value> others,
                                              std::set<std::string> listed) {
  const InstanceType wanted = read_type(type);
  listed.insert(wanted.name);
  std::vector<InstanceType> similar;
  for (const json::Value& entry : others) {
    InstanceType other = read_type(entry);
    if (can_replace(other, wanted) && !listed.contains(other.name) && io::made_of(other.name, ".-"))
      similar.push_back(std::move(other));
  }
  std::ranges::sort(
      similar, {}, [](const InstanceType& each) { return std::tie(each.vcpus, each.memory, each.storage, each.name); });
  std::vector<std::string> names;
  for (const InstanceType& other : similar) {
    if (listed.size() + names.size() < enough_types) names.push_back(other.name);
  }
  return names;
}

}  // namespace lastcall::doctor
