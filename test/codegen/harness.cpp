#include "test/codegen/harness.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <cstring>

#include "runtime/device/registry.hpp"

namespace skel::test {
namespace {

Destination on_device(const std::string& name) {
  try {
    runtime::Device& device = runtime::open_device(name);
    return {.name = name, .target = device.target(), .device = &device};
  } catch (const DeviceError& error) {
    return {.name = name, .reason_to_skip = error.what()};
  }
}

Destination on_baseline_cpu() {
  return {.name = "baseline_cpu",
          .target = runtime::parse_target("cpu:x86-64"),
          .device = &runtime::open_device("cpu")};
}

Destination in_ptxas(const std::string& architecture) {
  const bool found = std::system("command -v ptxas > /dev/null") == 0;
  return {.name = "ptxas_" + architecture,
          .target = runtime::parse_target("cuda:" + architecture),
          .assembles_only = true,
          .reason_to_skip = found ? "" : "ptxas is not on the PATH"};
}

void assemble(const std::string& ptx, const std::string& architecture) {
  // ptxas seeks in its input, so a pipe will not do.
  const std::string command = fmt::format(
      R"(f=$(mktemp) && cat > "$f" && ptxas --warning-as-error -arch={} "$f" -o /dev/null; s=$?; rm "$f"; exit $s)",
      architecture);
  std::FILE* pipe = popen(command.c_str(), "w");
  ASSERT_NE(pipe, nullptr);
  std::fputs(ptx.c_str(), pipe);
  EXPECT_EQ(pclose(pipe), 0) << ptx;
}

runtime::Buffer upload(runtime::Device& device, const Elements& elements, std::size_t size) {
  std::vector<std::byte> bytes(elements.size() * size);
  for (std::size_t i = 0; i < elements.size(); ++i) std::memcpy(&bytes[i * size], &elements[i], size);
  runtime::Buffer buffer = device.allocate(bytes.size());
  device.write(buffer, bytes);
  return buffer;
}

Elements download(runtime::Device& device, const runtime::Buffer& buffer, std::size_t count,
                  std::size_t size) {
  std::vector<std::byte> bytes(count * size);
  device.read(buffer, bytes);
  Elements elements(count);
  for (std::size_t i = 0; i < count; ++i) std::memcpy(&elements[i], &bytes[i * size], size);
  return elements;
}

}  // namespace

ir::Function Kernel::finish() {
  ir::Function result = Builder::finish();
  result.name = "under_test";
  result.group_size = lanes_;
  result.value_count = value_count_;
  return result;
}

const std::vector<Destination>& destinations() {
  static const std::vector<Destination> all{on_device("cpu"),    on_baseline_cpu(), on_device("cuda"),
                                            on_device("opencl"), in_ptxas("sm_75"), in_ptxas("sm_90")};
  return all;
}

std::string name_of_destination(const testing::TestParamInfo<Destination>& info) { return info.param.name; }

void KernelTest::SetUp() {
  if (!GetParam().reason_to_skip.empty()) GTEST_SKIP() << GetParam().reason_to_skip;
}

bool KernelTest::run(const ir::Function& kernel, int groups, std::vector<Elements>& buffers,
                     const std::vector<Bits>& values) {
  const runtime::KernelImage image = codegen::compile(kernel, GetParam().target);
  EXPECT_EQ(image.buffer_count, buffers.size());
  EXPECT_EQ(image.value_count, values.size());
  if (GetParam().assembles_only) {
    assemble(image.code, GetParam().target.architecture);
    return false;
  }

  runtime::Device& device = *GetParam().device;
  std::vector<std::size_t> sizes;
  for (const ir::Memory& memory : kernel.memories)
    if (is_argument(memory.space)) sizes.push_back(size_of(memory.type));
  std::vector<runtime::Buffer> uploaded;
  std::vector<std::uint64_t> arguments;
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    uploaded.push_back(upload(device, buffers[i], sizes.at(i)));
    arguments.push_back(index_of(uploaded.back().native()));
  }
  arguments.insert(arguments.end(), values.begin(), values.end());
  const std::shared_ptr<runtime::LoadedKernel> loaded = device.load(image);
  loaded->launch(device, groups, arguments);
  for (std::size_t i = 0; i < buffers.size(); ++i)
    buffers[i] = download(device, uploaded[i], buffers[i].size(), sizes[i]);
  return true;
}

std::vector<ScalarType> all_types() {
  std::vector<ScalarType> types(detail::built_in_type_count);
  for (std::size_t i = 0; i < types.size(); ++i) types[i] = static_cast<ScalarType>(i);
  return types;
}

Bits sample(ScalarType type, std::size_t i) {
  const Bits mixed = (i + 1) * 0x9e3779b97f4a7c15U;
  if (type == ScalarType::Bool) return mixed >> 63;
  const int width = 8 * size_of(type);
  const Bits bits = mixed >> (64 - width);
  return is_float(type) ? bits & ~(Bits{1} << (width - 3)) : bits;
}

Elements samples(ScalarType type, std::size_t count) {
  Elements elements(count);
  for (std::size_t i = 0; i < count; ++i) elements[i] = sample(type, i);
  return elements;
}

}  // namespace skel::test

int main(int argc, char** argv) {
  skel::codegen::install_native_linker();
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
