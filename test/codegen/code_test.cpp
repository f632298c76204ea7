// What the code says, what is refused, and how the compiler behaves inside a process.

#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <fstream>
#include <thread>

#include "runtime/device/registry.hpp"
#include "test/codegen/harness.hpp"

namespace skel::test {
namespace {

using ir::MemoryId;
using ir::Opcode;
using ir::Value;
using runtime::parse_target;
using enum ScalarType;

testing::AssertionResult has(const std::string& text, std::string_view part) {
  return testing::AssertionResult(text.find(part) != std::string::npos) << "'" << part << "' in:\n" << text;
}

std::string code_for(const ir::Function& kernel, std::string_view target) {
  return codegen::code_text(kernel, parse_target(target));
}

std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const CompileError& error) {
    return error.what();
  }
  return "no error";
}

std::string refusal(const ir::Function& kernel, const runtime::Target& target) {
  return refusal([&] { codegen::compile(kernel, target); });
}

/// out[i] = compute(in[i], in[i + 4])
ir::Function map(ScalarType type, const std::function<Value(Value, Value)>& compute, int lanes = 16,
                 ir::Hint hint = ir::Hint::None) {
  Kernel kernel(lanes);
  const MemoryId input = kernel.input(type);
  const Value i = kernel.position(I64);
  const Value first = kernel.load(input, i);
  const Value result = compute(first, kernel.load(input, i, 4));
  kernel.store(kernel.output(result.type()), i, result, 0, hint);
  return kernel.finish();
}

Value mixed(Value a, Value b) { return max(a * b + a / b, unary(Opcode::Sqrt, a)); }

TEST(Ptx, PreciseArithmeticNamesItsRounding) {
  const std::string ptx = code_for(map(F32, mixed), "cuda:sm_90");
  for (const char* part : {".target sm_90", ".reqntid 16, 1, 1", "ld.global.nc.f32", "+16]", "mul.rn.f32",
                           "add.rn.f32", "div.rn.f32", "sqrt.rn.f32", "max.NaN.f32", "st.global.f32"})
    EXPECT_TRUE(has(ptx, part));
  for (const char* part : {"fma", "ftz", "cvta"}) EXPECT_FALSE(has(ptx, part));
}

TEST(Ptx, SixteenBytesOfAnyTypeAreOneAccess) {
  for (const ScalarType type : all_types()) {
    const int width = 16 / size_of(type);
    Kernel kernel(128);
    const Value first = kernel.position() * width;
    std::vector<Value> elements = kernel.load_vector(kernel.input(type), first, 0, width);
    for (Value& element : elements) element = type == Bool ? ~element : element * element;
    kernel.store_vector(kernel.output(type), first, 0, elements);
    const std::string ptx = code_for(kernel.finish(), "cuda:sm_90");
    const std::string_view form = size_of(type) == 8 ? "v2.?64" : "v4.?32";
    for (const std::string_view access : {"ld.global.nc.", "st.global."}) {
      const std::size_t at = ptx.find(access);
      ASSERT_TRUE(at != std::string::npos && at == ptx.rfind(access)) << ptx;
      EXPECT_EQ(ptx.substr(at + access.size(), form.size()).replace(3, 1, "?"), form) << ptx;
    }
  }
}

TEST(Ptx, ExchangesPassTheCacheAndTicketsAreFenced) {
  Kernel kernel(32);
  const MemoryId words = kernel.declare({.space = ir::Space::Exchange, .type = U32});
  kernel.store(words, kernel.i32(1), kernel.load(words, kernel.i32(2)));
  kernel.emit({.opcode = Opcode::TakeTicket, .type = U32, .memory = words, .operands = {kernel.i32(0).id()}});
  const std::string ptx = code_for(kernel.finish(), "cuda:sm_90");
  std::size_t at = 0;
  for (const char* part : {"ld.volatile.global", "st.volatile.global", "fence.acq_rel.gpu",
                           "atom.global.add.u32", "fence.acq_rel.gpu"})
    ASSERT_NE(at = ptx.find(part, at), std::string::npos) << part << " in:\n" << ptx;
}

TEST(Ptx, AnUnknownArchitectureTakesTheNewestBeforeIt) {
  EXPECT_TRUE(has(code_for(map(F32, mixed), "cuda:sm_120"), ".target sm_90\n"));
  EXPECT_TRUE(has(code_for(map(F32, mixed), "cuda:sm_88"), ".target sm_87\n"));
}

TEST(OpenClText, StatesWhatTheDriverMayAssume) {
  const std::string source = code_for(map(F32, mixed), "opencl");
  for (const char* part :
       {"FP_CONTRACT OFF", "reqd_work_group_size(16, 1, 1)", "const __global uchar* restrict"})
    EXPECT_TRUE(has(source, part));
  EXPECT_FALSE(has(source, "cl_khr_fp64"));
  EXPECT_TRUE(has(code_for(map(F64, mixed), "opencl"), "cl_khr_fp64"));
}

TEST(Assembly, UsesTheWidestRegistersAndNoCalls) {
  const auto rounded = [](Value a, Value b) { return unary(Opcode::RoundEven, fma(a, b, mixed(a, b))); };
  for (const auto& [target, registers] :
       {std::pair{"cpu:x86-64-v3", "%ymm"}, std::pair{"cpu:skylake-avx512", "%zmm"}}) {
    const std::string assembly = code_for(map(F32, rounded), target);
    EXPECT_TRUE(has(assembly, registers));
    EXPECT_FALSE(has(assembly, "call"));
  }
}

TEST(Assembly, StreamingStoresAreFenced) {
  const std::string assembly = code_for(map(F32, mixed, 16, ir::Hint::Streaming), "cpu:x86-64-v3");
  EXPECT_TRUE(has(assembly, "vmovnt"));
  EXPECT_TRUE(has(assembly, "sfence"));
  EXPECT_FALSE(has(code_for(map(F32, mixed), "cpu:x86-64-v3"), "sfence"));
}

TEST(LlvmText, ShowsTheWidenedEntry) {
  const std::string text = codegen::llvm_text(map(F32, mixed), parse_target("cpu:x86-64-v4"));
  EXPECT_TRUE(has(text, "define void @under_test(ptr %arguments, i64 %group)"));
  EXPECT_TRUE(has(text, "fmul <16 x float>"));
}

TEST(Refusals, NameTheirCause) {
  const auto approximate = [](Value a, Value) { return unary(Opcode::ApproxSin, a); };
  const auto shuffle = [](Value a, Value) { return a.builder().emit(Opcode::ShuffleXor, F32, {a}, 32); };
  const auto mistyped = [](Value a, Value b) { return a + convert(F64, b); };
  const ir::Function plain = map(F32, mixed);
  runtime::Target without_double = parse_target("opencl");
  without_double.has_double = false;
  testing::internal::CaptureStderr();
  EXPECT_TRUE(has(refusal(plain, parse_target("cpu:abacus")), "'abacus' is not a processor"));
  EXPECT_TRUE(has(refusal(plain, parse_target("cpu:i386")), "not a 64-bit processor"));
  EXPECT_TRUE(has(refusal(plain, {.backend = runtime::Backend::Cuda, .architecture = "hopper"}), "'hopper'"));
  EXPECT_TRUE(has(refusal(plain, {.backend = runtime::Backend::Reference}), "reference"));
  EXPECT_TRUE(has(refusal(map(F32, mixed, 24), parse_target("cpu")), "24 lanes"));
  EXPECT_TRUE(has(refusal(map(F32, approximate), parse_target("cpu")), "no ApproxSin"));
  EXPECT_TRUE(has(refusal(map(F32, shuffle, 64), parse_target("opencl")), "no ShuffleXor"));
  EXPECT_TRUE(has(refusal(map(F32, shuffle, 64), parse_target("cuda")), "leaves its warp"));
  EXPECT_TRUE(has(refusal(map(F32, mistyped), parse_target("cuda")), "not valid after lowering"));
  EXPECT_TRUE(has(refusal(map(F64, mixed), without_double), "no double"));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

runtime::KernelImage quotient_image(float numerator, float denominator) {
  Kernel kernel(1);
  kernel.store(kernel.output(F32), kernel.i32(0), kernel.constant(F32, numerator) / denominator);
  return codegen::compile(kernel.finish(), parse_target("cpu"));
}

float result_of(runtime::LoadedKernel& kernel) {
  float result = 0;
  kernel.launch(runtime::open_device("cpu"), 1, std::array{reinterpret_cast<std::uint64_t>(&result)});
  return result;
}

std::shared_ptr<runtime::LoadedKernel> load(const runtime::KernelImage& image) {
  return runtime::open_device("cpu").load(image);
}

TEST(NativeLinker, RefusesBrokenObjectsAndCarriesOn) {
  const runtime::KernelImage image = quotient_image(6, 2);
  testing::internal::CaptureStderr();
  EXPECT_TRUE(has(refusal([&] { load({.name = image.name, .code = "not an object"}); }), "cannot link"));
  EXPECT_TRUE(
      has(refusal([&] { load({.name = image.name, .code = image.code.substr(0, 100)}); }), "cannot link"));
  EXPECT_TRUE(has(refusal([&] { load({.name = "absent", .code = image.code}); }), "absent"));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(result_of(*load(image)), 3);
}

TEST(NativeLinker, KeepsKernelsOfOneNameApart) {
  const auto first = load(quotient_image(1, 2));
  const auto second = load(quotient_image(1, 4));
  EXPECT_EQ(result_of(*first), 0.5F);
  EXPECT_EQ(result_of(*second), 0.25F);
}

TEST(NativeLinker, UnmapsReleasedCode) {
  const auto executable_mappings = [] {
    std::ifstream maps("/proc/self/maps");
    int count = 0;
    for (std::string line; std::getline(maps, line);) count += has(line, " r-xp ") ? 1 : 0;
    return count;
  };
  const runtime::KernelImage image = quotient_image(1, 2);
  const int before = executable_mappings();
  auto kernel = load(image);
  EXPECT_GT(executable_mappings(), before);
  kernel.reset();
  EXPECT_EQ(executable_mappings(), before);
}

TEST(Process, TheRoundingModeNeitherMattersNorChanges) {
  Kernel kernel(1);
  kernel.store(kernel.output(F64), kernel.i32(0), unary(Opcode::Sqrt, kernel.constant(F64, 2)));
  const ir::Function root = kernel.finish();
  const std::string expected = code_for(root, "opencl");
  std::fesetround(FE_DOWNWARD);
  const std::string actual = code_for(root, "opencl");
  EXPECT_EQ(std::fegetround(), FE_DOWNWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(actual, expected);
}

TEST(Process, ThreadsAndForkedChildrenCompileAtOnce) {
  const auto works = [](int n) {
    return result_of(*load(quotient_image(n, 2))) == n / 2.0F &&
           has(code_for(map(F32, mixed), "cuda"), ".entry");
  };
  ASSERT_TRUE(works(0));
  std::vector<std::jthread> threads(3);
  for (std::jthread& thread : threads)
    thread = std::jthread([&] {
      for (int n = 0; n < 20; ++n) EXPECT_TRUE(works(n));
    });
  for (int n = 0; n < 5; ++n) {
    const pid_t child = fork();
    if (child == 0) _exit(works(n) ? 0 : 1);
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
}

}  // namespace
}  // namespace skel::test
