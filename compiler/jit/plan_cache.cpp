#include "compiler/jit/plan_cache.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <set>
#include <string_view>
#include <unordered_map>

#include "compiler/codegen/codegen.hpp"
#include "compiler/jit/assemble.hpp"
#include "compiler/jit/compiler_thread.hpp"
#include "compiler/jit/stage.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "runtime/device/counters.hpp"

namespace skel::jit {
namespace {

/// A cache that reaches its limit starts afresh. Only a program that makes new graphs without end gets there.
constexpr std::size_t structure_limit = 4096;
constexpr std::size_t variant_limit = 64;
constexpr std::size_t kernel_limit = 4096;
/// Once guesses about a structure have failed this often, it gets a plan that makes none.
constexpr int wrong_guess_limit = 2;

struct Variant {
  SharedPlan plan;
  /// The guards from here on are guesses.
  std::size_t first_guess;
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
  int wrong_guesses = 0;
};

struct CachedKernel {
  /// Without its code.
  runtime::KernelImage image;
  std::shared_ptr<runtime::LoadedKernel> loaded;
};

struct Cache {
  std::unordered_map<Key, Structure, KeyHash> structures;
  /// By their IR's text, since different graphs and variants often schedule the same kernel.
  std::map<std::pair<runtime::Device*, std::string>, CachedKernel> kernels;
};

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

CachedKernel load_kernel(const ir::Function& function, runtime::Device& device) {
  std::pair key(&device, to_string(function));
  {
    const std::lock_guard lock(graph::graph_mutex());
    if (const auto found = cache().kernels.find(key); found != cache().kernels.end()) return found->second;
  }
  CachedKernel kernel{codegen::compile(function, device.target())};
  kernel.loaded = device.load(kernel.image);
  kernel.image.code = {};
  ++runtime::counters().compiles;
  const std::lock_guard lock(graph::graph_mutex());
  if (cache().kernels.size() == kernel_limit) cache().kernels.clear();
  return cache().kernels[std::move(key)] = std::move(kernel);
}

/// Fills the cache with a plan's kernels, compiling those that it lacks side by side.
void compile_together(const Scheduled& scheduled, runtime::Device& device) {
  std::vector<const ir::Function*> functions;
  for (const schedule::Schedule& placed : scheduled.schedules)
    for (const schedule::Launch& launch : placed.launches) functions.push_back(&launch.function);
  if (functions.size() < 2) return;
  std::set<std::string> seen;
  std::erase_if(functions, [&](const ir::Function* function) {
    const std::pair key(&device, to_string(*function));
    const std::lock_guard lock(graph::graph_mutex());
    return cache().kernels.contains(key) || !seen.insert(key.second).second;
  });

  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t k = next++; k < functions.size(); k = next++) load_kernel(*functions[k], device);
  };
  std::vector<std::future<void>> helpers;
  while (std::ssize(helpers) + 1 <
         std::min<std::int64_t>(std::ssize(functions), runtime::configured_thread_count()))
    helpers.push_back(std::async([&] { on_compiler_thread(work); }));
  work();
  for (std::future<void>& helper : helpers) helper.get();
}

Variant compile_variant(const PlanRequest& request, symbolic::Knowledge knowledge) {
  runtime::Device& device = *request.device;
  symbolic::Algebra algebra;
  const Scheduled scheduled =
      run_pipeline(request.signature, algebra, {device.target(), knowledge, request.has_foreign_output});
  dump_on_request(scheduled, device.target());

  const symbolic::Facts& facts = scheduled.facts;
  std::vector<Expr> conditions(facts.classes().begin(), facts.classes().end());
  conditions.insert(conditions.end(), facts.guesses().begin(), facts.guesses().end());
  if (device.has_host_memory()) codegen::install_native_linker();
  compile_together(scheduled, device);
  std::vector<std::shared_ptr<runtime::LoadedKernel>> loaded;
  runtime::Plan plan = assemble(scheduled, device.target().backend, request.signature.parameters.size(),
                                conditions, [&](const ir::Function& function) {
                                  CachedKernel kernel = load_kernel(function, device);
                                  loaded.push_back(std::move(kernel.loaded));
                                  return kernel.image;
                                });
  return {std::make_shared<runtime::Executable>(std::move(plan), device, std::move(loaded)),
          facts.classes().size()};
}

symbolic::Knowledge knowledge_for(const PlanRequest& request) {
  const std::lock_guard lock(graph::graph_mutex());
  const auto found = cache().structures.find(key_of(request));
  const bool may_guess = found == cache().structures.end() || found->second.wrong_guesses < wrong_guess_limit;
  return may_guess ? symbolic::Knowledge::All : symbolic::Knowledge::NoGuesses;
}

void add_variant(const PlanRequest& request, Variant variant) {
  const std::lock_guard lock(graph::graph_mutex());
  auto& structures = cache().structures;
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
  const auto found = cache().structures.find(key_of(request));
  if (found == cache().structures.end()) return nullptr;
  std::vector<Variant>& variants = found->second.variants;
  bool has_wrong_guess = false;
  for (auto variant = variants.begin(); variant != variants.end(); ++variant) {
    const runtime::Plan& plan = variant->plan->plan();
    const std::size_t passed = bind(plan, request.signature, values);
    has_wrong_guess |= passed >= variant->first_guess;
    if (passed < plan.guards.size()) continue;
    std::rotate(variants.begin(), variant, variant + 1);
    return variants.front().plan;
  }
  if (has_wrong_guess) ++found->second.wrong_guesses;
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
