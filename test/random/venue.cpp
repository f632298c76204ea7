#include "test/random/venue.hpp"

#include "runtime/api/device_access.hpp"
#include "runtime/cpu/cpu_device.hpp"
#include "runtime/cpu/host_device.hpp"

namespace skel::test {
namespace {

/// Streams nearly every store, has narrow vectors, and must split kernels that take many arguments.
class ModestProcessor final : public runtime::HostDevice {
 public:
  ModestProcessor()
      : HostDevice(
            "a modest processor",
            {.architecture = "x86-64-v2", .vector_bytes = 16, .cache_bytes = 256, .max_arguments = 48}) {}

  std::shared_ptr<runtime::LoadedKernel> load(const runtime::KernelImage& image) override {
    return runtime::cpu_device().load(image);
  }
};

Device open(const std::string& device, Setting setting) {
  if (setting != Setting::ModestProcessor) return setting == Setting::Streamed ? device + "@128MiB" : device;
  // The plan cache refers to it until exit.
  static auto* const processor = new ModestProcessor;
  return api::public_device(*processor);
}

}  // namespace

Venue::Venue(const std::string& device, Setting setting) : scope_(open(device, setting)) {
  // Oclgrind divides and takes roots with the host's exact instructions, but does not claim to.
  if (current_device().description().starts_with("Oclgrind"))
    const_cast<runtime::Target&>(api::runtime_device().target()).has_exact_float = true;
  // A sort of a large array still fits in the rest.
  if (setting == Setting::Streamed) ballast_ = api::runtime_device().allocate(std::size_t{113} << 20);
}

}  // namespace skel::test
