#include "compiler/codegen/cpu/processor.hpp"

#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>

#include "compiler/codegen/codegen.hpp"
#include "compiler/codegen/llvm_scope.hpp"

namespace skel::codegen {
namespace {

Processor host_processor() {
  llvm::SubtargetFeatures features;
  for (const auto& feature : llvm::sys::getHostCPUFeatures())
    features.AddFeature(feature.first(), feature.second);
  const llvm::StringRef name = llvm::sys::getHostCPUName();
  // Zen's gathers are microcoded, and defeat its prefetcher. Its scatters still beat a branch for each lane.
  if (name.starts_with("znver")) features.AddFeature("prefer-no-gather");
  return {llvm::sys::getProcessTriple(), name.str(), features.getString()};
}

}  // namespace

Processor choose_processor(const runtime::Target& target) {
  static const Processor& host = *new Processor(host_processor());  // Outlives threads that compile at exit.
  return target.architecture.empty() ? host : Processor{host.triple, target.architecture, ""};
}

std::string processor_text(const runtime::Target& target) {
  const LlvmScope scope;
  const Processor processor = choose_processor(target);
  return processor.name + ' ' + processor.features;
}

}  // namespace skel::codegen
