#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>

#include "runtime/cpu/group_code.hpp"
#include "runtime/cpu/native_linker.hpp"
#include "runtime/kernels/module.hpp"

namespace skel::runtime {

/// The most private memory that the work-items of a group may hold at once.
inline constexpr std::size_t cpu_private_memory_bytes = std::size_t{1} << 30;

/// One form of a user's kernel, linked into this process.
class GroupRunner {
 public:
  /// Takes what the compiler gives. Throws `CompileError`.
  GroupRunner(std::string kernel_name, std::string_view compiled);

  const GroupCode& code() const { return code_; }
  bool can_run() const { return native_ != nullptr; }

  /// Runs the grid in groups of size `group`, which code for rows ignores, and returns when it is done.
  /// `arguments` is as `GroupEntry` takes it. Much local or private memory comes from the device's pool.
  void run(const Grid& grid, const Extents3& group, std::span<const std::uint64_t> arguments,
           std::size_t local_bytes, Device& device, int threads) const;

 private:
  std::string kernel_name_;
  GroupCode code_;
  std::unique_ptr<NativeCode> native_;
  GroupEntry entry_ = nullptr;
  /// Whether a launch of few work-items took long last time.
  mutable std::atomic<bool> is_slow_ = false;
};

}  // namespace skel::runtime
