// Compiles the edges program ahead of time. In the current folder it writes saved_edges.cpp, which defines
// what saved_edges.hpp declares, and the CPU kernels' objects, which objects.txt lists.

#include <fmt/format.h>
#include <fmt/os.h>

#include <iostream>

#include "compiler/jit/ahead_of_time.hpp"
#include "examples/edges/edges.hpp"
#include "runtime/plan/format.hpp"
#include "test/aot/saved_edges.hpp"

namespace skel::test {
namespace {

/// In the order of `Backend`. The tests may run on another machine, so these ask for the least.
constexpr std::array targets{"cpu:x86-64", "cuda", "opencl"};

/// None is the size that is traced.
constexpr Sample sizes[] = {{1, 1}, {1, 301}, {257, 1}, {2, 3}, {37, 53}, {64, 128}, {40000, 3}, {771, 1029}};

runtime::Plan compile_edges(std::string_view target) {
  const auto edges = [](std::span<const Handle> inputs) {
    return std::vector{detail::Access::handle(examples::edges(detail::wrap<float>(inputs[0])))};
  };
  const jit::TracedInput picture{ScalarType::F32, {48, 64, 3}};
  return jit::compile_general_plan("edges", edges, {&picture, 1}, runtime::parse_target(target));
}

void write_kernels(fmt::ostream& source, const runtime::Plan& plan) {
  fmt::ostream list = fmt::output_file("objects.txt");
  std::string registrations;
  for (const runtime::KernelImage& kernel : plan.kernels) {
    fmt::output_file(kernel.name + ".o").print("{}", kernel.code);
    list.print("{}.o\n", kernel.name);
    source.print("extern \"C\" void {}(const std::uint64_t*, std::int64_t);\n", kernel.name);
    registrations += fmt::format("  runtime::register_native_kernel(\"{0}\", {0});\n", kernel.name);
  }
  source.print("void register_saved_kernels() {{\n{}}}\n", registrations);
}

void write_plans(fmt::ostream& source) {
  std::string literals;
  for (const char* target : targets) {
    const runtime::Plan plan = compile_edges(target);
    if (plan.backend == runtime::Backend::Cpu) write_kernels(source, plan);
    literals += "  \"";
    for (const std::byte byte : runtime::save_plan(plan))
      literals += fmt::format("\\{:o}", std::to_integer<int>(byte));
    literals += "\"sv,\n";
  }
  source.print(R"(using namespace std::literals;
const std::string_view plans[] = {{
{}}};
std::span<const std::byte> saved_plan(runtime::Backend backend) {{
  return std::as_bytes(std::span(plans[static_cast<int>(backend)]));
}}
)",
               literals);
}

void write_samples(fmt::ostream& source) {
  source.print("const Sample computed[] = {{\n");
  for (const Sample& size : sizes) {
    const Array<float> rgb = array(noise(size.height, size.width), {size.height, size.width, 3});
    source.print("  {{{}, {}, {}U}},\n", size.height, size.width, digest_of(to_vector(examples::edges(rgb))));
  }
  source.print("}};\nstd::span<const Sample> samples() {{ return computed; }}\n");
}

void write_source() {
  const DeviceScope scope("cpu");
  fmt::ostream source = fmt::output_file("saved_edges.cpp");
  source.print(R"(#include "test/aot/saved_edges.hpp"
#include "runtime/cpu/native_linker.hpp"
#pragma GCC diagnostic ignored "-Woverlength-strings"
namespace skel::test {{
)");
  write_plans(source);
  write_samples(source);
  source.print("}}\n");
}

}  // namespace
}  // namespace skel::test

int main() try { skel::test::write_source(); } catch (const std::exception& error) {
  std::cerr << "skel-save-edges: " << error.what() << '\n';
  return 1;
}
