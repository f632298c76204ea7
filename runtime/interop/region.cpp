#include "runtime/interop/region.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "runtime/interop/drivers.hpp"
#include "runtime/plan/call.hpp"

namespace skel::runtime {
namespace {

/// Far beyond any memory, and small enough that sums of a few cannot overflow.
constexpr std::int64_t farthest_bytes = std::int64_t{1} << 56;

/// The positions of the first and the last element in memory, from the one whose indices are all 0.
struct Reach {
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
};

Reach reach_of(const Region& region) {
  const std::int64_t farthest = farthest_bytes / size_of(region.type);
  Reach reach;
  for (std::size_t axis = 0; axis < region.extents.size(); ++axis) {
    std::int64_t distance = 0;
    if (__builtin_mul_overflow(region.extents[axis] - 1, region.strides[axis], &distance) ||
        distance > farthest || distance < -farthest)
      throw ShapeError(fmt::format("the shape {{{}}} with the strides {{{}}} reaches beyond any memory",
                                   fmt::join(region.extents, ", "), fmt::join(region.strides, ", ")));
    (distance < 0 ? reach.lowest : reach.highest) += distance;
  }
  return reach;
}

bool is_opencl(const Region& region) { return region.device->target().backend == Backend::OpenCl; }

/// An OpenCL memory object is no address, so there it counts from the object's start.
std::int64_t address_of_origin(const Region& region) {
  return (is_opencl(region) ? 0 : static_cast<std::int64_t>(region.memory)) + region.byte_offset;
}

}  // namespace

bool Region::is_empty() const { return std::ranges::count(extents, 0) != 0; }

bool Region::is_row_major() const {
  if (is_empty()) return true;
  std::int64_t stride = 1;
  for (std::size_t axis = extents.size(); axis-- > 0; stride *= extents[axis])
    if (extents[axis] != 1 && strides[axis] != stride) return false;
  return true;
}

std::vector<int> Region::axes_by_stride() const {
  std::vector<int> axes;
  for (int axis = 0; axis < std::ssize(extents); ++axis)
    if (extents[axis] > 1) axes.push_back(axis);
  std::ranges::stable_sort(axes, std::greater(), [&](int axis) { return std::abs(strides[axis]); });
  return axes;
}

std::vector<std::int64_t> row_major_strides(std::span<const std::int64_t> extents) {
  std::vector<std::int64_t> strides(extents.size());
  // Unsigned, because the extents have not been checked, and those after a zero may have any product.
  std::uint64_t stride = 1;
  for (std::size_t axis = extents.size(); axis-- > 0; stride *= std::max<std::int64_t>(extents[axis], 1))
    strides[axis] = static_cast<std::int64_t>(stride);
  return strides;
}

void check(const Region& region) {
  if (region.strides.size() != region.extents.size())
    throw ShapeError(fmt::format("the shape {{{}}} needs one stride an axis, but the strides are {{{}}}",
                                 fmt::join(region.extents, ", "), fmt::join(region.strides, ", ")));
  if (bytes_of(region.type, region.extents) == 0) return;
  if (region.memory == NativeMemory::none) throw ArgumentError("it has no data");
  if (region.byte_offset < 0 || region.byte_offset > farthest_bytes)
    throw ArgumentError(fmt::format("its offset of {} bytes is beyond any memory",
                                    static_cast<std::uint64_t>(region.byte_offset)));
  const int unit = size_of(region.type);
  const std::int64_t origin = address_of_origin(region);
  const int alignment = region.device->has_host_memory() ? size_of(part_type(region.type)) : unit;
  if (origin % alignment != 0)
    throw ArgumentError(
        fmt::format("its elements of {} bytes do not start on a multiple of {}", unit, alignment));
  const Reach reach = reach_of(region);
  if (origin + reach.lowest * unit < 0)
    throw ArgumentError("its negative strides lead to before the start of its memory");
  check_with_driver(*region.device, region.memory, region.byte_offset + (reach.highest + 1) * unit);
}

Footprint footprint_of(const Region& region) {
  const int unit = size_of(region.type);
  const Reach reach = reach_of(region);
  const std::int64_t origin = address_of_origin(region);
  std::int64_t start = is_opencl(region) ? 0 : origin + reach.lowest * unit;
  // Kernels for CUDA take buffers to be aligned as the pool's are.
  if (region.device->target().backend == Backend::Cuda) start -= start % std::int64_t{buffer_alignment};
  const std::int64_t position = (origin - start) / unit;
  return {.start = is_opencl(region) ? region.memory : static_cast<NativeMemory>(start),
          .bytes = static_cast<std::size_t>((position + reach.highest + 1) * unit),
          .origin = position,
          .lowest = position + reach.lowest};
}

}  // namespace skel::runtime
