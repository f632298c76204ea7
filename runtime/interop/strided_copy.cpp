#include "runtime/interop/strided_copy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "runtime/cpu/cpu_device.hpp"
#include "runtime/device/counters.hpp"
#include "runtime/kernels/recent.hpp"
#include "runtime/trace/span.hpp"

// One kernel, in three languages. It takes the numbered arguments below, and then for each axis, innermost
// first, its extent and its two strides. Positions and strides are in bytes.
namespace skel::runtime {
namespace {

enum Argument : std::uint8_t { To, From, ToOrigin, FromOrigin, Count, FirstAxis };
constexpr int words_per_axis = 3;
/// A wider element moves in parts, along one more axis.
constexpr int widest_unit = 8;
constexpr const char* kernel_name = "skel_strided_copy";
constexpr std::int64_t gpu_lanes = 256;
constexpr std::int64_t cpu_elements_per_group = 1 << 15;

template <std::size_t unit>
void copy_on_host(const std::uint64_t* arguments, std::int64_t group) {
  const std::uint64_t* const inner = arguments + FirstAxis;
  std::uint64_t next = group * cpu_elements_per_group;
  const std::uint64_t end = std::min<std::uint64_t>(next + cpu_elements_per_group, arguments[Count]);
  while (next < end) {
    std::uint64_t to = arguments[To] + arguments[ToOrigin];
    std::uint64_t from = arguments[From] + arguments[FromOrigin];
    const std::uint64_t* axis = inner;
    for (std::uint64_t rest = next; rest != 0; rest /= axis[0], axis += words_per_axis) {
      to += rest % axis[0] * axis[1];
      from += rest % axis[0] * axis[2];
    }
    const std::uint64_t run = std::min(inner[0] - next % inner[0], end - next);
    const std::uint64_t to_stride = inner[1];
    const std::uint64_t from_stride = inner[2];
    const auto move = [&](std::uint64_t k, std::size_t bytes) {
      std::memcpy(reinterpret_cast<std::byte*>(to + k * to_stride),
                  reinterpret_cast<const std::byte*>(from + k * from_stride), bytes);
    };
    if (to_stride == unit && from_stride == unit)
      move(0, run * unit);
    else
      for (std::uint64_t k = 0; k < run; ++k) move(k, unit);
    next += run;
  }
}

NativeEntry host_kernel(int unit) {
  switch (unit) {
    case 1: return copy_on_host<1>;
    case 2: return copy_on_host<2>;
    case 4: return copy_on_host<4>;
    default: return copy_on_host<8>;
  }
}

std::string ptx_kernel(int unit, int argument_count) {
  std::string parameters;
  std::string loads;
  for (int k = 0; k < argument_count; ++k) {
    parameters += fmt::format("{}.param .u64 p{}", k == 0 ? "" : ", ", k);
    loads += fmt::format("  ld.param.u64 %a{0}, [p{0}];\n", k);
  }
  std::string axes;
  for (int k = FirstAxis; k < argument_count; k += words_per_axis) {
    // What is left of the number is the outermost position.
    axes += k + words_per_axis == argument_count
                ? "  mov.u64 %i, %rest;\n"
                : fmt::format("  rem.u64 %i, %rest, %a{0};\n  div.u64 %rest, %rest, %a{0};\n", k);
    axes +=
        fmt::format("  mad.lo.u64 %to, %i, %a{}, %to;\n  mad.lo.u64 %from, %i, %a{}, %from;\n", k + 1, k + 2);
  }
  return fmt::format(R"(.version 6.3
.target sm_50
.address_size 64
.visible .entry {0}({1}) {{
  .reg .pred %beyond;
  .reg .b32 %group, %lanes, %lane;
  .reg .b64 %a<{2}>, %rest, %i, %to, %from, %value;
{3}  mov.u32 %group, %ctaid.x;
  mov.u32 %lanes, %ntid.x;
  mov.u32 %lane, %tid.x;
  cvt.u64.u32 %rest, %lane;
  mad.wide.u32 %rest, %group, %lanes, %rest;
  setp.ge.u64 %beyond, %rest, %a4;
  @%beyond ret;
  add.u64 %to, %a0, %a2;
  add.u64 %from, %a1, %a3;
{4}  ld.u{5} %value, [%from];
  st.u{5} [%to], %value;
  ret;
}}
)",
                     kernel_name, parameters, argument_count, loads, axes, 8 * unit);
}

std::string opencl_kernel(int unit, int argument_count) {
  std::string parameters;
  for (int k = ToOrigin; k < argument_count; ++k) parameters += fmt::format(", long a{}", k);
  std::string axes;
  for (int k = FirstAxis; k < argument_count; k += words_per_axis)
    axes += fmt::format("  a2 += rest % a{0} * a{1};\n  a3 += rest % a{0} * a{2};\n  rest /= a{0};\n", k,
                        k + 1, k + 2);
  const char* word = unit == 1 ? "uchar" : unit == 2 ? "ushort" : unit == 4 ? "uint" : "ulong";
  return fmt::format(R"(kernel void {0}(global uchar* to, global const uchar* from{1}) {{
  long rest = get_global_id(0);
  if (rest >= a4) return;
{2}  *(global {3}*)(to + a2) = *(global const {3}*)(from + a3);
}}
)",
                     kernel_name, parameters, axes, word);
}

std::vector<std::uint64_t> arguments_for(const Region& to, const Region& from, int unit) {
  const auto word = [](auto value) { return static_cast<std::uint64_t>(value); };
  const std::int64_t bytes = size_of(to.type);
  std::vector arguments{word(to.memory), word(from.memory), word(to.byte_offset), word(from.byte_offset),
                        word(1)};
  const auto add_axis = [&](std::int64_t extent, std::int64_t to_stride, std::int64_t from_stride) {
    arguments[Count] *= extent;
    arguments.insert(arguments.end(), {word(extent), word(to_stride), word(from_stride)});
  };
  std::vector<int> axes = to.axes_by_stride();
  std::ranges::reverse(axes);
  if (axes.empty() || unit < bytes) add_axis(bytes / unit, unit, unit);
  for (const int axis : axes)
    add_axis(to.extents[axis], to.strides[axis] * bytes, from.strides[axis] * bytes);
  return arguments;
}

std::shared_ptr<LoadedKernel> device_kernel(Device& device, int unit, int argument_count,
                                            std::int64_t lanes) {
  const std::string key = fmt::format("{} {} {}", device.hardware().name(), unit, argument_count);
  return Recent<LoadedKernel>::get(key, [&] {
    const auto write = device.target().backend == Backend::Cuda ? ptx_kernel : opencl_kernel;
    return device.hardware().load({.name = kernel_name,
                                   .code = write(unit, argument_count),
                                   .buffer_count = 2,
                                   .value_count = static_cast<std::uint32_t>(argument_count - 2),
                                   .group_size = static_cast<std::uint32_t>(lanes)});
  });
}

}  // namespace

void copy_elements(const Region& to, const Region& from) {
  Device& device = *to.device;
  const int unit = std::min(size_of(to.type), widest_unit);
  const std::vector<std::uint64_t> arguments = arguments_for(to, from, unit);
  const std::int64_t per_group = device.has_host_memory()
                                     ? cpu_elements_per_group
                                     : std::min<std::int64_t>(gpu_lanes, device.target().max_group_size);
  const std::int64_t groups = static_cast<std::int64_t>(arguments[Count] - 1) / per_group + 1;
  const std::shared_ptr<LoadedKernel> kernel =
      device.has_host_memory() ? nullptr
                               : device_kernel(device, unit, static_cast<int>(arguments.size()), per_group);
  const trace::Span span(trace::Category::Kernel, kernel_name, device, groups);
  if (kernel)
    kernel->launch(device, groups, arguments);
  else
    run_groups(host_kernel(unit), arguments.data(), groups);
  counters().launches.fetch_add(1, std::memory_order_relaxed);
}

Region compact_region(const Region& model, const Buffer& buffer) {
  return {model.device, model.type, buffer.native(), 0, model.extents, row_major_strides(model.extents)};
}

}  // namespace skel::runtime
