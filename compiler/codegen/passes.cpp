#include "compiler/codegen/passes.hpp"

#include <fmt/core.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/BasicAliasAnalysis.h>
#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/BranchProbabilityInfo.h>
#include <llvm/Analysis/MemoryDependenceAnalysis.h>
#include <llvm/Analysis/MemorySSA.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ProfileSummaryInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar/DeadStoreElimination.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/GVN.h>
#include <llvm/Transforms/Scalar/IndVarSimplify.h>
#include <llvm/Transforms/Scalar/LICM.h>
#include <llvm/Transforms/Scalar/LoopPassManager.h>
#include <llvm/Transforms/Scalar/LoopRotation.h>
#include <llvm/Transforms/Scalar/LoopUnrollPass.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Scalar/Scalarizer.h>
#include <llvm/Transforms/Scalar/SimpleLoopUnswitch.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/codegen/llvm_scope.hpp"
#include "compiler/codegen/work_item.hpp"
#include "skel/error.hpp"

namespace skel::codegen {
namespace {

template <class... Analyses>
void provide(auto& manager) {
  (manager.registerPass([] { return Analyses(); }), ...);
}

/// Asks for short loops to be unrolled wholly, so that the private arrays which they index become registers.
/// LLVM's own limit is meant for code that competes for an instruction cache.
struct MarkShortLoops : llvm::PassInfoMixin<MarkShortLoops> {
  static constexpr std::size_t most_trips = 64;
  static constexpr std::size_t most_instructions = 4096;

  static llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager& analyses) {
    const llvm::LoopInfo& loops = analyses.getResult<llvm::LoopAnalysis>(function);
    for (llvm::Loop* loop : loops)
      mark(*loop, loops, analyses.getResult<llvm::ScalarEvolutionAnalysis>(function));
    return llvm::PreservedAnalyses::all();
  }

  /// A math function that is not expanded yet will be far longer than its usual path, which is its cost.
  static std::size_t size_of(const llvm::BasicBlock& block) {
    std::size_t size = block.size();
    for (const llvm::Instruction& instruction : block)
      if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction))
        if (const std::optional<MathCall> math = as_math(*call)) size += 4 * info(math->op).cost;
    return size;
  }

  /// Gives the size that the loop will have.
  static std::size_t mark(llvm::Loop& loop, const llvm::LoopInfo& loops, llvm::ScalarEvolution& evolution) {
    std::size_t size = 0;
    for (llvm::Loop* inner : loop) size += mark(*inner, loops, evolution);
    for (const llvm::BasicBlock* block : loop.blocks())
      if (loops.getLoopFor(block) == &loop) size += size_of(*block);
    const std::size_t trips = evolution.getSmallConstantTripCount(&loop);
    if (trips == 0 || trips > most_trips || trips * size > most_instructions ||
        llvm::hasUnrollTransformation(&loop) != llvm::TM_Unspecified)
      return size;
    llvm::addStringMetadataToLoop(&loop, "llvm.loop.unroll.full");
    return trips * size;
  }
};

/// Registers what the passes ask for by hand, because `PassBuilder` would link in every pass that LLVM has.
struct Pipeline {
  explicit Pipeline(const llvm::TargetMachine* machine) {
    provide<llvm::PassInstrumentationAnalysis, llvm::ShouldRunExtraSimpleLoopUnswitch>(loops);
    provide<llvm::PassInstrumentationAnalysis, llvm::ProfileSummaryAnalysis>(modules);
    provide<llvm::PassInstrumentationAnalysis, llvm::AssumptionAnalysis, llvm::BasicAA,
            llvm::BlockFrequencyAnalysis, llvm::BranchProbabilityAnalysis, llvm::DominatorTreeAnalysis,
            llvm::LoopAnalysis, llvm::MemoryDependenceAnalysis, llvm::MemorySSAAnalysis,
            llvm::OptimizationRemarkEmitterAnalysis, llvm::PostDominatorTreeAnalysis,
            llvm::ScalarEvolutionAnalysis, llvm::TargetLibraryAnalysis>(functions);
    functions.registerPass(
        [&] { return machine != nullptr ? machine->getTargetIRAnalysis() : llvm::TargetIRAnalysis(); });
    functions.registerPass([] {
      llvm::AAManager aliases;
      aliases.registerFunctionAnalysis<llvm::BasicAA>();
      return aliases;
    });
    functions.registerPass([&] { return llvm::ModuleAnalysisManagerFunctionProxy(modules); });
    functions.registerPass([&] { return llvm::LoopAnalysisManagerFunctionProxy(loops); });
    loops.registerPass([&] { return llvm::FunctionAnalysisManagerLoopProxy(functions); });
  }

  void add(Pass pass) {
    switch (pass) {
      case Pass::Promote: passes.addPass(llvm::SROAPass(llvm::SROAOptions::PreserveCFG)); break;
      case Pass::MergeDuplicates: passes.addPass(llvm::EarlyCSEPass()); break;
      case Pass::Combine: passes.addPass(llvm::InstCombinePass()); break;
      case Pass::SimplifyBranches: passes.addPass(llvm::SimplifyCFGPass()); break;
      case Pass::Scalarize: passes.addPass(llvm::ScalarizerPass()); break;
      case Pass::Unroll:
        passes.addPass(
            llvm::createFunctionToLoopPassAdaptor(llvm::IndVarSimplifyPass(/*WidenIndVars=*/false)));
        passes.addPass(MarkShortLoops());
        passes.addPass(llvm::LoopUnrollPass(llvm::LoopUnrollOptions(/*OptLevel=*/3)));
        break;
      case Pass::ForwardMemory:
        passes.addPass(llvm::GVNPass());
        passes.addPass(llvm::DSEPass());
        break;
      case Pass::HoistFromLoops: {
        llvm::LoopPassManager each_loop;
        each_loop.addPass(llvm::LoopRotatePass());
        each_loop.addPass(llvm::LICMPass(llvm::LICMOptions()));
        passes.addPass(llvm::createFunctionToLoopPassAdaptor(std::move(each_loop), /*UseMemorySSA=*/true));
        break;
      }
    }
  }

  // An outer manager clears the inner one as it is destroyed, so the inner comes first.
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::ModuleAnalysisManager modules;
  llvm::FunctionPassManager passes;
};

}  // namespace

void run_passes(llvm::Function& function, std::span<const Pass> passes, const llvm::TargetMachine* machine) {
  const Owned<Pipeline> pipeline(new Pipeline(machine));
  for (const Pass pass : passes) pipeline->add(pass);
  pipeline->passes.run(function, pipeline->functions);
}

void verify(const llvm::Function& function, const char* step) {
  std::string defect;
  llvm::raw_string_ostream stream(defect);
  if (llvm::verifyFunction(function, &stream))
    throw CompileError(fmt::format("{} is not valid after {}: {}", function.getName().str(), step, defect));
}

}  // namespace skel::codegen
