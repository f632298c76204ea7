#include "compiler/jit/plan_cache.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <unordered_map>

#include "compiler/codegen/codegen.hpp"
#include "compiler/jit/assemble.hpp"
#include "compiler/jit/compiler_thread.hpp"
#include "compiler/jit/kernel_cache.hpp"
#include "compiler/jit/stage.hpp"

namespace skel::jit {
namespace {

/// A cache that reaches its limit starts afresh. Only a program that makes new graphs without end gets there.
constexpr std::size_t structure_limit = 4096;
constexpr std::size_t variant_limit = 64;
/// Once guesses about a structure have failed this often, it gets a plan that makes none.
constexpr int wrong_guess_limit = 2;

struct Variant {
  SharedPlan plan;
  /// The guards from here on are guesses.
  std::size_t first_guess;
  split::Place place;
};

struct Key {
  std::span<const std::uint64_t> words;
  runtime::Device* device;
  bool has_foreign_output;

  bool operator==(const Key& other) const {
    return device == other.device && has_foreign_output == other.has_foreign_output &&
           std::ranges::equal(words, other.words);
  }
};

struct KeyHash {
  std::size_t operator()(const Key& key) const {
    return std::hash<std::string_view>()(
        {reinterpret_cast<const char*>(key.words.data()), key.words.size_bytes()});
  }
};

struct Structure {
  /// What its key refers to.
  std::vector<std::uint64_t> words;
  /// The last to be used comes first.
  std::vector<Variant> variants;
  std::array<int, split::place_count> wrong_guesses{};
};

using Cache = std::unordered_map<Key, Structure, KeyHash>;

/// Never destroyed, because global arrays may be evaluated at exit.
Cache& cache() {
  static Cache& instance = *new Cache;
  return instance;
}

Key key_of(const PlanRequest& request) {
  return {request.signature.words, request.device, request.has_foreign_output};
}

/// Evaluates the plan's formulas, and returns how many of its guards pass before one fails.
std::size_t bind(const runtime::Plan& plan, const graph::Signature& signature,
                 std::vector<std::int64_t>& values) {
  if (values.size() < plan.formulas.value_count()) values.resize(plan.formulas.value_count());
  std::ranges::transform(signature.parameters, values.begin(), &Extent::hint);
  plan.formulas.evaluate(std::span(values).first(plan.formulas.value_count()));
  const auto fails = [&](const runtime::Guard& guard) { return values[index_of(guard.condition)] == 0; };
  return std::ranges::find_if(plan.guards, fails) - plan.guards.begin();
}

Variant compile_variant(const PlanRequest& request, symbolic::Knowledge knowledge) {
  runtime::Device& device = *request.device;
  symbolic::Algebra algebra;
  const Scheduled scheduled =
      run_pipeline(request.signature, algebra, {device.target(), knowledge, request.has_foreign_output});
  dump_on_request(scheduled, device.target());

  const symbolic::Facts& facts = scheduled.facts;
  if (device.has_host_memory()) codegen::install_native_linker();
  std::vector<const ir::Function*> functions;
  for (const schedule::Schedule& placed : scheduled.schedules)
    for (const schedule::Launch& launch : placed.launches) functions.push_back(&launch.function);
  std::vector<runtime::KernelImage> images;
  std::vector<std::shared_ptr<runtime::LoadedKernel>> loaded;
  for (CachedKernel& kernel : load_kernels(functions, device)) {
    images.push_back(std::move(kernel.image));
    loaded.push_back(std::move(kernel.loaded));
  }
  runtime::Plan plan =
      assemble(scheduled, device.target().backend, request.signature.parameters.size(), facts.conditions(),
               [image = images.begin()](const ir::Function&) mutable { return *image++; });
  return {std::make_shared<runtime::Executable>(std::move(plan), device, std::move(loaded)),
          facts.classes().size(), request.place};
}

symbolic::Knowledge knowledge_for(const PlanRequest& request) {
  const std::lock_guard lock(graph::graph_mutex());
  const auto found = cache().find(key_of(request));
  const bool may_guess =
      found == cache().end() || found->second.wrong_guesses[index_of(request.place)] < wrong_guess_limit;
  return may_guess ? symbolic::Knowledge::All : symbolic::Knowledge::NoGuesses;
}

void add_variant(const PlanRequest& request, Variant variant) {
  const std::lock_guard lock(graph::graph_mutex());
  auto& structures = cache();
  auto found = structures.find(key_of(request));
  if (found == structures.end()) {
    if (structures.size() == structure_limit) structures.clear();
    Structure structure{request.signature.words};
    const Key key{structure.words, request.device, request.has_foreign_output};
    found = structures.emplace(key, std::move(structure)).first;
  }
  std::vector<Variant>& variants = found->second.variants;
  if (variants.size() == variant_limit) variants.pop_back();
  variants.insert(variants.begin(), std::move(variant));
}

}  // namespace

SharedPlan find_plan(const PlanRequest& request, std::vector<std::int64_t>& values) {
  const auto found = cache().find(key_of(request));
  if (found == cache().end()) return nullptr;
  std::vector<Variant>& variants = found->second.variants;
  bool has_wrong_guess = false;
  for (auto variant = variants.begin(); variant != variants.end(); ++variant) {
    const runtime::Plan& plan = variant->plan->plan();
    const std::size_t passed = bind(plan, request.signature, values);
    has_wrong_guess |= passed >= variant->first_guess && variant->place == request.place;
    if (passed < plan.guards.size()) continue;
    std::rotate(variants.begin(), variant, variant + 1);
    return variants.front().plan;
  }
  if (has_wrong_guess) ++found->second.wrong_guesses[index_of(request.place)];
  return nullptr;
}

SharedPlan compile_plan(const PlanRequest& request, std::vector<std::int64_t>& values) {
  Variant variant;
  on_compiler_thread([&] { variant = compile_variant(request, knowledge_for(request)); });
  const runtime::Plan& plan = variant.plan->plan();
  if (bind(plan, request.signature, values) < plan.guards.size())
    throw CompileError("internal error: a plan does not serve the graph that it was compiled for");
  add_variant(request, variant);
  return variant.plan;
}

}  // namespace skel::jit
