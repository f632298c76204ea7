#pragma once

#include <gtest/gtest.h>

#include <ostream>
#include <string>
#include <vector>

#include "compiler/codegen/codegen.hpp"
#include "compiler/ir/builder.hpp"
#include "runtime/device/device.hpp"

namespace skel::test {

/// The elements of one buffer.
using Elements = std::vector<Bits>;

/// A builder with what every test kernel needs.
class Kernel : public ir::Builder {
 public:
  explicit Kernel(int lanes) : lanes_(lanes) {}

  ir::MemoryId input(ScalarType type) { return declare({.space = ir::Space::Input, .type = type}); }
  ir::MemoryId output(ScalarType type) { return declare({.space = ir::Space::Output, .type = type}); }
  /// The next of the kernel's values.
  ir::Value parameter(ScalarType type) { return emit(ir::Opcode::Parameter, type, {}, value_count_++); }
  ir::Value i32(int number) { return constant(ScalarType::I32, number); }
  ir::Value lane(ScalarType type = ScalarType::I32) { return emit(ir::Opcode::LaneId, type); }
  ir::Value group(ScalarType type = ScalarType::I32) { return emit(ir::Opcode::GroupId, type); }
  ir::Value position(ScalarType type = ScalarType::I32) { return group(type) * lanes_ + lane(type); }

  ir::Function finish();

 private:
  int lanes_;
  int value_count_ = 0;
};

/// Where a test's kernels go.
struct Destination {
  std::string name;
  runtime::Target target;
  /// Null where the code can only be assembled, or the device is absent.
  runtime::Device* device = nullptr;
  bool assembles_only = false;
  std::string reason_to_skip;
};

/// The CPU with the host's and with baseline instructions, CUDA, OpenCL, and `ptxas` for two architectures.
const std::vector<Destination>& destinations();
std::string name_of_destination(const testing::TestParamInfo<Destination>& info);
inline void PrintTo(const Destination& destination, std::ostream* out) { *out << destination.name; }

/// Runs a test at each destination.
class KernelTest : public testing::TestWithParam<Destination> {
 protected:
  void SetUp() override;

  static runtime::Backend backend() { return GetParam().target.backend; }
  static bool is_gpu() { return backend() != runtime::Backend::Cpu; }
  /// A usual size of group here.
  static int lanes() { return is_gpu() ? 64 : 8; }

  /// Launches the kernel on `buffers` and reads them back. Where the code is only assembled, gives false.
  [[nodiscard]] static bool run(const ir::Function& kernel, int groups, std::vector<Elements>& buffers,
                                const std::vector<Bits>& values = {});
};

std::vector<ScalarType> all_types();
/// Bits of `type` that are never NaN, and differ for nearby `i` where the type has room.
Bits sample(ScalarType type, std::size_t i);
Elements samples(ScalarType type, std::size_t count);

}  // namespace skel::test
