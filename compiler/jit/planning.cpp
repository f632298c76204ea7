#include "compiler/jit/planning.hpp"

#include <string>
#include <vector>

#include "compiler/codegen/codegen.hpp"
#include "compiler/jit/assemble.hpp"
#include "compiler/jit/cache_slots.hpp"
#include "compiler/jit/kernel_cache.hpp"
#include "compiler/jit/stage.hpp"
#include "runtime/cache/entry.hpp"

namespace skel::jit {
namespace {

runtime::CacheSlot slot_of(const PlanRequest& request, symbolic::Knowledge knowledge) {
  if (request.portable.words.empty()) return {};
  std::vector<std::uint64_t> words = request.portable.words;
  for (const Extent parameter : request.portable.parameters) words.push_back(parameter.hint());
  words.insert(words.end(), {request.portable.words.size(), index_of(knowledge), request.has_foreign_output});
  return cache_slot("plan", {reinterpret_cast<const char*>(words.data()), std::span(words).size_bytes()},
                    request.device->target());
}

NewPlan finish(PlanOutline outline, LoadedKernels kernels, runtime::Device& device) {
  return {std::make_shared<runtime::Executable>(std::move(outline.plan), device, std::move(kernels)),
          outline.first_guess};
}

std::optional<NewPlan> restore(const runtime::CacheSlot& slot, runtime::Device& device) {
  const std::optional<std::string> saved = slot.find();
  if (!saved) return std::nullopt;
  PlanOutline outline = load_outline(*saved);
  std::optional<LoadedKernels> kernels = find_kernels(outline, device);
  if (!kernels) return std::nullopt;
  return finish(std::move(outline), std::move(*kernels), device);
}

}  // namespace

NewPlan make_plan(const PlanRequest& request, symbolic::Knowledge knowledge) {
  runtime::Device& device = *request.device;
  const runtime::CacheSlot slot = slot_of(request, knowledge);
  if (!is_dump_requested())
    if (std::optional<NewPlan> restored = restore(slot, device)) return std::move(*restored);

  symbolic::Algebra algebra;
  const Scheduled scheduled =
      run_pipeline(request.signature, algebra, {device.target(), knowledge, request.has_foreign_output});
  dump_on_request(scheduled, device.target());

  PlanOutline outline{.first_guess = static_cast<std::uint32_t>(scheduled.facts.classes().size())};
  std::vector<const ir::Function*> functions;
  const auto image_of = [&](const ir::Function& function) {
    functions.push_back(&function);
    outline.digests.push_back(runtime::digest_of(to_string(function)));
    return codegen::describe(function);
  };
  outline.plan = assemble(scheduled, device.target().backend, request.signature.parameters.size(),
                          scheduled.facts.conditions(), image_of);
  LoadedKernels kernels = load_kernels(outline, functions, device);
  if (slot) slot.store(save_outline(outline));
  return finish(std::move(outline), std::move(kernels), device);
}

}  // namespace skel::jit
