#include "test/widen/harness.hpp"

#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>

#include <stdexcept>

#include "compiler/codegen/widen/widen.hpp"

namespace skel::test {
namespace {

using llvm::orc::JITTargetMachineBuilder;

constexpr std::string_view declared_lanes = R"(
declare i32 @skel.lane.i32() memory(none) nounwind willreturn
declare i64 @skel.lane.i64() memory(none) nounwind willreturn
)";

constexpr std::string_view defined_lanes = R"(
@current_lane = global i32 0
define i32 @skel.lane.i32() {
  %lane = load i32, ptr @current_lane
  ret i32 %lane
}
define i64 @skel.lane.i64() {
  %lane = load i32, ptr @current_lane
  %wide = zext i32 %lane to i64
  ret i64 %wide
}
)";

void check(llvm::Error error) {
  if (error) throw std::runtime_error(llvm::toString(std::move(error)));
}

template <class T>
T checked(llvm::Expected<T> result) {
  check(result.takeError());
  return std::move(*result);
}

std::string text_of(const llvm::Module& module) {
  std::string text;
  llvm::raw_string_ostream(text) << module;
  return text;
}

void verify(const llvm::Module& module) {
  std::string defects;
  llvm::raw_string_ostream stream(defects);
  if (llvm::verifyModule(module, &stream)) throw std::runtime_error(defects + text_of(module));
}

JITTargetMachineBuilder machine_for(Cpu cpu) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  JITTargetMachineBuilder host = checked(JITTargetMachineBuilder::detectHost());
  return cpu == Cpu::Host ? host : JITTargetMachineBuilder(host.getTargetTriple());
}

llvm::orc::ThreadSafeModule parse(std::string_view text, std::string_view lane_functions) {
  auto context = std::make_unique<llvm::LLVMContext>();
  llvm::SMDiagnostic diagnostic;
  auto module = llvm::parseAssemblyString(std::string(text).append(lane_functions), diagnostic, *context);
  if (!module)
    throw std::runtime_error((diagnostic.getMessage() + ": " + diagnostic.getLineContents()).str());
  verify(*module);
  return {std::move(module), std::move(context)};
}

void run_passes(llvm::Module& module, const std::string& passes) {
  if (passes.empty()) return;
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMErrorRef error = LLVMRunPasses(llvm::wrap(&module), passes.c_str(), nullptr, options);
  LLVMDisposePassBuilderOptions(options);
  check(llvm::unwrap(error));
}

std::unique_ptr<llvm::orc::LLJIT> compile(llvm::orc::ThreadSafeModule module,
                                          JITTargetMachineBuilder machine) {
  auto jit = checked(llvm::orc::LLJITBuilder().setJITTargetMachineBuilder(std::move(machine)).create());
  check(jit->addIRModule(std::move(module)));
  return jit;
}

}  // namespace

LaneKernel LaneKernel::widened(std::string_view text, const WidenOptions& options) {
  JITTargetMachineBuilder builder = machine_for(options.cpu);
  const std::unique_ptr<llvm::TargetMachine> machine = checked(builder.createTargetMachine());
  llvm::orc::ThreadSafeModule owner = parse(text, declared_lanes);
  llvm::Module& module = *owner.getModuleUnlocked();
  module.setDataLayout(machine->createDataLayout());
  llvm::Function& function = *module.getFunction("kernel");

  run_passes(module, options.passes);
  codegen::widen(function, options.lanes);
  verify(module);
  run_passes(module, options.passes);
  codegen::legalize_vectors(function, machine->getTargetTransformInfo(function));
  verify(module);

  LaneKernel kernel;
  kernel.code_ = text_of(module);
  kernel.jit_ = compile(std::move(owner), std::move(builder));
  kernel.function_ = checked(kernel.jit_->lookup("kernel")).toPtr<decltype(function_)>();
  return kernel;
}

LaneKernel LaneKernel::one_at_a_time(std::string_view text, unsigned lanes) {
  JITTargetMachineBuilder builder = machine_for(Cpu::Host);
  builder.setCodeGenOptLevel(llvm::CodeGenOptLevel::None);
  LaneKernel kernel;
  kernel.code_ = text;
  kernel.lanes_ = lanes;
  kernel.jit_ = compile(parse(text, defined_lanes), std::move(builder));
  kernel.function_ = checked(kernel.jit_->lookup("kernel")).toPtr<decltype(function_)>();
  kernel.current_lane_ = checked(kernel.jit_->lookup("current_lane")).toPtr<std::int32_t*>();
  return kernel;
}

void LaneKernel::operator()(void* out, const void* in, std::int64_t n) const {
  if (!current_lane_) return function_(out, in, n);
  for (unsigned lane = 0; lane < lanes_; ++lane) {
    *current_lane_ = static_cast<std::int32_t>(lane);
    function_(out, in, n);
  }
}

}  // namespace skel::test
