#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace llvm::orc {
class LLJIT;
}

namespace skel::test {

enum class Cpu { Host, Baseline };

struct WidenOptions {
  unsigned lanes = 8;
  Cpu cpu = Cpu::Host;
  /// An LLVM pipeline to run before widening and again after it, if any.
  std::string passes;
};

/// Native code for `define void @kernel(ptr %out, ptr %in, i64 %n)`. The text may call `@skel.lane.i32` and
/// `@skel.lane.i64` without declaring them. Throws if it is not valid, before or after widening.
class LaneKernel {
 public:
  /// Runs all lanes in one call.
  static LaneKernel widened(std::string_view text, const WidenOptions& options);
  /// Runs the function as it is written, once for each lane.
  static LaneKernel one_at_a_time(std::string_view text, unsigned lanes);

  void operator()(void* out, const void* in, std::int64_t n) const;
  /// The LLVM IR that was compiled.
  const std::string& code() const { return code_; }

 private:
  std::shared_ptr<llvm::orc::LLJIT> jit_;
  void (*function_)(void*, const void*, std::int64_t) = nullptr;
  /// Null if widened.
  std::int32_t* current_lane_ = nullptr;
  unsigned lanes_ = 0;
  std::string code_;
};

}  // namespace skel::test
