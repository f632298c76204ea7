#include "compiler/codegen/cpu/processor.hpp"

#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>

namespace skel::codegen {
namespace {

Processor host_processor() {
  llvm::SubtargetFeatures features;
  for (const auto& feature : llvm::sys::getHostCPUFeatures())
    features.AddFeature(feature.first(), feature.second);
  return {llvm::sys::getProcessTriple(), llvm::sys::getHostCPUName().str(), features.getString()};
}

}  // namespace

Processor choose_processor(const runtime::Target& target) {
  static const Processor& host = *new Processor(host_processor());  // Outlives threads that compile at exit.
  return target.architecture.empty() ? host : Processor{host.triple, target.architecture, ""};
}

}  // namespace skel::codegen
