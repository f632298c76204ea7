// skel-info: what devices and back ends this machine has, and how to get those that it lacks.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <span>

#include "runtime/cuda/nvrtc.hpp"
#include "runtime/ipc/socket.hpp"
#include "runtime/mpi/library.hpp"
#include "runtime/placement/protocol.hpp"
#include "runtime/vocabulary.hpp"
#include "skel/device_info.hpp"

using namespace skel;

namespace {

constexpr const char* usage = R"(usage: skel-info [DEVICE...]

Lists the devices, and the back ends that drive them. For one that is missing, it says why and how to get it.
Given devices, written as for SKEL_DEVICE, it describes only those, and fails if one is absent.
)";

std::string size_text(std::size_t bytes) {
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB"};
  auto value = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; value >= 1024 && unit + 1 < units.size(); ++unit) value /= 1024;
  return fmt::format("{:.4g} {}", value, units[unit]);
}

void describe(const Device& device) {
  constexpr std::array classes{"any", "CPU", "GPU", "FPGA", "dataflow"};
  const DeviceInfo info = device.info();
  const auto row = [](std::string_view label, const auto& value) { fmt::print("  {:21}{}\n", label, value); };
  fmt::print("{}: {}\n", info.id, info.name);
  row("vendor", info.vendor);
  row("class", classes[index_of(info.device_class)]);
  row("processing elements", info.processing_elements);
  row("memory", fmt::format("{}, at most {} in a buffer", size_text(info.memory_bytes),
                            size_text(info.largest_buffer_bytes)));
  const auto [x, y, z] = info.largest_group_extents;
  row("work-groups", fmt::format("{} items, within {} x {} x {}, and {} of local memory", info.largest_group,
                                 x, y, z, size_text(info.local_memory_bytes)));
  row("double", info.has_double ? "yes" : "no");
  fmt::print("\n");
}

std::string count_devices(const char* first) {
  const DeviceKind kind = device(first).kind();
  const auto count = std::ranges::count(devices(), kind, &Device::kind);
  return fmt::format("{} device{}", count, count == 1 ? "" : "s");
}

struct BackEnd {
  const char* name;
  const char* purpose;
  /// Describes it, or throws the reason for its absence.
  std::string (*probe)();
};

constexpr BackEnd back_ends[] = {
    {"CUDA", "NVIDIA GPUs", [] { return count_devices("cuda"); }},
    {"NVRTC", "kernels in CUDA C++", [] { return "version " + runtime::cuda::nvrtc_version(); }},
    {"OpenCL", "other GPUs and accelerators", [] { return count_devices("opencl"); }},
    {"MPI", "arrays over several machines",
     [] {
       // Loading it is enough: to start it outside mpirun would start a daemon.
       [[maybe_unused]] const runtime::mpi::Library library;
       return std::string("Open MPI; use mpirun with SKEL_DEVICE=mpi");
     }},
    {"skel-sched", "sharing devices among processes",
     [] {
       const std::string socket = runtime::placement::default_socket();
       if (runtime::ipc::connect_to(socket)) return "listening on " + socket;
       throw Error(fmt::format("nothing listens on {}, so each process schedules for itself; run skel-sched",
                               socket));
     }},
};

void describe_machine() {
  for (const Device& present : devices()) describe(present);
  for (const auto& [name, purpose, probe] : back_ends) {
    try {
      fmt::print("{:12}{}\n", name, probe());
    } catch (const Error& error) {
      fmt::print("{:12}missing, and needed only for {}\n{:12}{}\n", name, purpose, "", error.what());
    }
  }
  fmt::print("\nArrays go to {} by default; SKEL_DEVICE chooses another.\n", current_device().name());
}

}  // namespace

int main(int argc, char** argv) {
  const std::span arguments(argv + 1, argv + argc);
  for (const std::string_view argument : arguments) {
    if (!argument.starts_with('-')) continue;
    const bool wants_help = argument == "--help" || argument == "-h";
    std::fputs(usage, wants_help ? stdout : stderr);
    return wants_help ? 0 : 2;
  }
  try {
    if (arguments.empty()) describe_machine();
    for (const char* text : arguments)
      for (const Device& member : device(text).members()) describe(member);
    return 0;
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "skel-info: %s\n", error.what());
    return 1;
  }
}
