#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/cache/disk_cache.hpp"
#include "runtime/opencl/queue.hpp"

namespace skel::runtime::opencl {

/// Releases a handle, unless the driver can no longer be called.
struct Release {
  void operator()(cl_program program) const;
  void operator()(cl_kernel kernel) const;
};

using OwnedKernel = std::unique_ptr<_cl_kernel, Release>;

/// A program that is built for one device. Its kernels may outlive it.
class Program {
 public:
  /// Both throw `CompileError` with the driver's log. `title` reads as "the kernel scale". Division and
  /// square root are correctly rounded where the device offers that.
  static Program from_text(Queue& queue, const std::string& text, const std::string& options,
                           std::string_view title);
  static Program from_binary(Queue& queue, std::string_view binary, const std::string& options,
                             std::string_view title);

  /// The place on disk for what this device's driver makes of `input`. `kind` says what that is.
  static CacheSlot cache_slot(const Queue& queue, std::string_view kind, std::string_view input);
  /// As `from_binary`, but nothing if the driver refuses it. A binary may be only half compiled, so the
  /// options are those of its text.
  static std::optional<Program> from_cached(Queue& queue, std::string_view binary,
                                            const std::string& options);
  /// As `from_text`, by way of the disk cache. The text includes no file.
  static Program from_text_or_cache(Queue& queue, const std::string& text, const std::string& options,
                                    std::string_view title);

  std::vector<std::string> kernel_names() const;
  /// Throws `CompileError` if there is none of that name.
  OwnedKernel kernel(const std::string& name) const;
  std::string binary() const;
  /// Empty if the driver does not give one.
  std::string binary_if_any() const;

 private:
  Program(Queue& queue, cl_program handle) : queue_(&queue), handle_(handle) {}
  void build(std::string options, std::string_view title);

  Queue* queue_;
  std::unique_ptr<_cl_program, Release> handle_;
};

/// The text that an OpenCL call gives, which takes a capacity, an array and a size. An error means none.
template <class Query>
std::string text_from(const Query& query) {
  std::size_t size = 0;
  if (query(0, nullptr, &size) != CL_SUCCESS) return {};
  std::vector<char> text(size + 1);
  query(size, text.data(), nullptr);
  return text.data();
}

}  // namespace skel::runtime::opencl
