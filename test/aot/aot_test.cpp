// Runs plans that were saved with every class unknown, in a program that links the runtime alone.

#include <link.h>

#include "runtime/plan/call.hpp"
#include "runtime/plan/format.hpp"
#include "test/aot/saved_edges.hpp"
#include "test/runtime/each_device.hpp"

namespace skel::test {
namespace {

using runtime::DeviceArray;

std::string loaded_libraries() {
  std::string paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* text) {
        static_cast<std::string*>(text)->append(library->dlpi_name).append("\n");
        return 0;
      },
      &paths);
  return paths;
}

/// An OpenCL platform may bring an LLVM of its own later.
const std::string linked_libraries = loaded_libraries();

runtime::Executable load_edges(runtime::Device& device) {
  register_saved_kernels();
  return {runtime::load_plan(saved_plan(device.target().backend)), device};
}

TEST(Program, LinksNoCompiler) {
  EXPECT_NE(linked_libraries.find("/libskel_runtime.so"), std::string::npos) << linked_libraries;
  for (const char* name : {"/libskel.so", "/libLLVM"})
    EXPECT_EQ(linked_libraries.find(name), std::string::npos) << linked_libraries;
}

SKEL_ON_EACH_DEVICE(SavedEdges);

TEST_P(SavedEdges, MatchesTheJitAtOtherSizes) {
  const runtime::Executable edges = load_edges(device());
  for (const auto [height, width, digest] : samples()) {
    SCOPED_TRACE(testing::Message() << height << " x " << width);
    const DeviceArray rgb{ScalarType::F32, {height, width, 3}, upload(noise(height, width))};
    const std::vector<DeviceArray> outputs = call(edges, {&rgb, 1});
    ASSERT_EQ(outputs.size(), 1);
    EXPECT_EQ(outputs[0].extents, (std::vector{height, width}));
    const std::vector<float> strengths = download<float>(outputs[0].buffer);
    EXPECT_EQ(digest_of(strengths), digest);
    EXPECT_NEAR(std::ranges::max(strengths), height * width > 1 ? 255 : 0, 1e-3);
  }
  EXPECT_EQ(loaded_libraries().find("/libskel.so"), std::string::npos);
}

TEST_P(SavedEdges, RefusesTheShapesThatTheFunctionWould) {
  const runtime::Executable edges = load_edges(device());
  const runtime::Buffer pixels = upload(noise(4, 4));
  const auto call_with = [&](const std::vector<std::int64_t>& extents) {
    const DeviceArray input{ScalarType::F32, extents, pixels};
    return call(edges, {&input, 1});
  };
  EXPECT_THROW(call_with({4, 4, 2}), ShapeError) << "it reads a third channel";
  EXPECT_THROW(call_with({0, 4, 3}), ShapeError) << "no pixels have no maximum";
  EXPECT_THROW(call_with({4, 4}), ShapeError);
  EXPECT_EQ(call_with({4, 3, 4})[0].extents, (std::vector<std::int64_t>{4, 3}))
      << "it ignores a fourth channel";
}

TEST(SavedPlan, RefusesAnotherKindOfDevice) {
  for (const runtime::Backend backend : {runtime::Backend::Cuda, runtime::Backend::OpenCl}) {
    const runtime::Plan plan = runtime::load_plan(saved_plan(backend));
    EXPECT_EQ(plan.backend, backend);
    EXPECT_THROW(runtime::Executable(plan, runtime::open_device("cpu")), DeviceError);
  }
}

}  // namespace
}  // namespace skel::test
