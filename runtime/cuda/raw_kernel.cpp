#include "runtime/cuda/raw_kernel.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/cuda/launch_layout.hpp"
#include "runtime/cuda/loaded_module.hpp"
#include "runtime/device/counters.hpp"
#include "runtime/support/rounding.hpp"
#include "skel/error.hpp"

namespace skel::runtime::cuda {
namespace {

constexpr Extents3 largest_grid{(std::size_t{1} << 31) - 1, 65535, 65535};
constexpr Extents3 largest_block{1024, 1024, 64};
constexpr std::size_t usual_block_threads = 256;
constexpr std::size_t warp_threads = 32;

/// The largest divisor of `extent` up to `limit`, with whole warps preferred.
std::size_t largest_divisor(std::size_t extent, std::size_t limit) {
  if (extent <= limit) return extent;
  for (std::size_t size = limit / warp_threads * warp_threads; size > 0; size -= warp_threads)
    if (extent % size == 0) return size;
  while (extent % limit != 0) --limit;
  return limit;
}

/// What a launch hands the driver, on the stack.
struct Arguments {
  std::array<void*, most_kernel_arguments + 1> addresses;
  std::array<std::uint32_t, most_kernel_arguments> local_offsets;
  std::size_t local_bytes = 0;
};

class CudaRawKernel : public RawKernel {
 public:
  CudaRawKernel(KernelSignature signature, std::shared_ptr<const LoadedModule> module,
                const std::string& entry)
      : signature_(std::move(signature)),
        module_(std::move(module)),
        context_(module_->context()),
        function_(module_->function(entry)) {
    if (signature_.parameters.size() > most_kernel_arguments)
      throw CompileError(
          fmt::format("the kernel {} has more than {} parameters", signature_.name, most_kernel_arguments));
    const Driver& driver = context_.driver();
    const Context::Scope scope(context_);
    const auto query = [&](FunctionAttribute attribute) {
      int value = 0;
      context_.check(driver.function_attribute(&value, attribute, function_), "describe a kernel");
      return value;
    };
    most_threads_ = query(FunctionAttribute::MaxThreads);
    int shared_bytes = 0;
    context_.check(driver.device_attribute(&shared_bytes, Attribute::MaxSharedBytesOnRequest, context_.id()),
                   "describe itself");
    const int free_bytes = shared_bytes - query(FunctionAttribute::StaticSharedBytes);
    most_local_bytes_ = free_bytes;
    if (std::ranges::count(signature_.parameters, Passing::Local, &Parameter::passing) != 0)
      context_.check(
          driver.configure_function(function_, FunctionAttribute::MaxDynamicSharedBytes, free_bytes),
          "give a kernel its local memory");
  }

  const KernelSignature& signature() const final { return signature_; }

 protected:
  /// Unless the kernel `uses_groups`, the block may not divide dimension 0.
  Extents3 choose_block(const Grid& grid) const {
    if (const std::optional<Extents3>& stated = grid.local) {
      const auto [x, y, z] = *stated;
      if (x > largest_block[0] || y > largest_block[1] || z > largest_block[2] || x * y * z > most_threads_)
        throw ArgumentError(fmt::format(
            "{} cannot run the kernel {} with a local size of {}: it takes up to {} work-items a group, "
            "within {}",
            context_.name(), signature_.name, to_string(*stated), most_threads_, to_string(largest_block)));
      return *stated;
    }
    Extents3 block;
    std::size_t room = std::min(usual_block_threads, most_threads_);
    for (std::size_t axis = 0; axis < block.size(); ++axis) {
      block[axis] = axis == 0 && !signature_.uses_groups
                        ? std::min(grid.global[axis], room)
                        : largest_divisor(grid.global[axis], std::min(room, largest_block[axis]));
      room /= block[axis];
    }
    return block;
  }

  void lay_out(std::span<const RawArgument> given, Arguments& arguments) const {
    for (std::size_t i = 0; i < given.size(); ++i) {
      const void* address = nullptr;
      if (const auto* memory = std::get_if<RawMemory>(&given[i])) address = &memory->start;
      if (const auto* bytes = std::get_if<std::span<const std::byte>>(&given[i])) address = bytes->data();
      if (const auto* local = std::get_if<LocalBytes>(&given[i])) {
        const std::size_t alignment = std::max(local_alignment, signature_.parameters[i].type.alignment);
        const std::size_t offset = round_up(arguments.local_bytes, alignment);
        if (local->count > most_local_bytes_ || offset + local->count > most_local_bytes_)
          throw ArgumentError(fmt::format(
              "the kernel {} needs more local memory than the {} bytes that {} has for its arguments",
              signature_.name, most_local_bytes_, context_.name()));
        arguments.local_offsets[i] = static_cast<std::uint32_t>(offset);
        arguments.local_bytes = offset + local->count;
        address = &arguments.local_offsets[i];
      }
      arguments.addresses[i] = const_cast<void*>(address);
    }
  }

  void start(const Extents3& blocks, const Extents3& block, Arguments& arguments) const {
    const Context::Scope scope(context_);
    context_.check(
        context_.driver().launch(function_, blocks[0], blocks[1], blocks[2], block[0], block[1], block[2],
                                 arguments.local_bytes, scope.stream(), arguments.addresses.data(), nullptr),
        "launch a kernel");
  }

 private:
  KernelSignature signature_;
  std::shared_ptr<const LoadedModule> module_;
  Context& context_;
  FunctionHandle function_;
  std::size_t most_threads_ = 0;
  std::size_t most_local_bytes_ = 0;
};

class OpenClCKernel final : public CudaRawKernel {
 public:
  using CudaRawKernel::CudaRawKernel;

  void launch(const Grid& grid, std::span<const RawArgument> given) override {
    const Extents3 block = choose_block(grid);
    GridParameter place{.offset = grid.offset,
                        .global_size = grid.global,
                        .rank = static_cast<std::uint64_t>(grid.rank),
                        .end = grid.offset[0] + grid.global[0]};
    auto &first = place.first_group, &count = place.group_count;
    for (std::size_t axis = 0; axis < block.size(); ++axis)
      count[axis] = divide_up(grid.global[axis], block[axis]);
    Arguments arguments;
    lay_out(given, arguments);
    arguments.addresses[given.size()] = &place;

    for (first[2] = 0; first[2] < count[2]; first[2] += largest_grid[2]) {
      for (first[1] = 0; first[1] < count[1]; first[1] += largest_grid[1]) {
        for (first[0] = 0; first[0] < count[0]; first[0] += largest_grid[0]) {
          Extents3 blocks;
          for (std::size_t axis = 0; axis < block.size(); ++axis) {
            blocks[axis] = std::min(count[axis] - first[axis], largest_grid[axis]);
            place.first_id[axis] = grid.offset[axis] + first[axis] * block[axis];
          }
          start(blocks, block, arguments);
        }
      }
    }
    counters().launches.fetch_add(1, std::memory_order_relaxed);
  }
};

class CppKernel final : public CudaRawKernel {
 public:
  using CudaRawKernel::CudaRawKernel;

  void launch(const Grid& grid, std::span<const RawArgument> given) override {
    if (grid.offset != Extents3{})
      throw ArgumentError(
          fmt::format("the kernel {} is CUDA C++, which has no global offset", signature().name));
    const Extents3 block = choose_block(grid);
    Extents3 blocks;
    for (std::size_t axis = 0; axis < block.size(); ++axis) {
      blocks[axis] = grid.global[axis] / block[axis];
      if (blocks[axis] > largest_grid[axis])
        throw ArgumentError(
            fmt::format("the kernel {} is CUDA C++, which takes at most {} blocks in dimension {}",
                        signature().name, largest_grid[axis], axis));
    }
    Arguments arguments;
    lay_out(given, arguments);
    start(blocks, block, arguments);
    counters().launches.fetch_add(1, std::memory_order_relaxed);
  }
};

std::string only_entry(std::string_view ptx) {
  constexpr std::string_view directive = ".entry ";
  ptx.remove_prefix(ptx.find(directive) + directive.size());
  return std::string(ptx.substr(0, ptx.find('(')));
}

}  // namespace

std::unique_ptr<RawKernel> make_opencl_c_kernel(KernelSignature signature, const std::string& ptx,
                                                Device& device) {
  auto module = std::make_shared<const LoadedModule>(device, ptx, "the kernel " + signature.name);
  return std::make_unique<OpenClCKernel>(std::move(signature), std::move(module), only_entry(ptx));
}

std::unique_ptr<RawKernel> make_cpp_kernel(KernelSignature signature,
                                           std::shared_ptr<const LoadedModule> module,
                                           const std::string& entry) {
  return std::make_unique<CppKernel>(std::move(signature), std::move(module), entry);
}

}  // namespace skel::runtime::cuda
