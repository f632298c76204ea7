#include "compiler/jit/plan_cache.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <unordered_map>

#include "compiler/jit/compiler_thread.hpp"

namespace skel::jit {
namespace {

/// For one structure.
constexpr std::size_t variant_limit = 64;
/// Once guesses about a structure have failed this often, it gets a plan that makes none.
constexpr int wrong_guess_limit = 2;

struct Variant {
  SharedPlan plan;
  /// The guards from here on are guesses.
  std::size_t first_guess;
  split::Place place;
  std::uint64_t last_use;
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
  /// Never empty. The last to be used comes first.
  std::vector<Variant> variants;
  std::array<int, split::place_count> wrong_guesses{};
};

struct Cache {
  std::unordered_map<Key, Structure, KeyHash> structures;
  std::size_t plan_count = 0;
  std::size_t plan_limit = usual_plan_limit;
  std::uint64_t uses = 0;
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

symbolic::Knowledge knowledge_for(const PlanRequest& request) {
  const std::lock_guard lock(graph::graph_mutex());
  const auto found = cache().structures.find(key_of(request));
  const bool may_guess = found == cache().structures.end() ||
                         found->second.wrong_guesses[index_of(request.place)] < wrong_guess_limit;
  return may_guess ? symbolic::Knowledge::All : symbolic::Knowledge::NoGuesses;
}

void add_variant(const PlanRequest& request, const NewPlan& made) {
  std::vector<SharedPlan> dropped;  // Outlives the lock: a kernel waits for its device as it goes.
  const std::lock_guard lock(graph::graph_mutex());
  auto& structures = cache().structures;
  const auto drop_last = [&](std::vector<Variant>& variants) {
    dropped.push_back(variants.back().plan);
    variants.pop_back();
    --cache().plan_count;
  };
  while (cache().plan_count >= cache().plan_limit) {
    const auto oldest = std::ranges::min_element(
        structures, {}, [](const auto& entry) { return entry.second.variants.back().last_use; });
    drop_last(oldest->second.variants);
    if (oldest->second.variants.empty()) structures.erase(oldest);
  }

  const Variant variant{made.plan, made.first_guess, request.place, ++cache().uses};
  if (const auto found = structures.find(key_of(request)); found != structures.end()) {
    std::vector<Variant>& variants = found->second.variants;
    if (variants.size() == variant_limit) drop_last(variants);
    variants.insert(variants.begin(), variant);
  } else {
    Structure structure{request.signature.words, {variant}};
    const Key key{structure.words, request.device, request.has_foreign_output};
    structures.emplace(key, std::move(structure));
  }
  ++cache().plan_count;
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
    has_wrong_guess |= passed >= variant->first_guess && variant->place == request.place;
    if (passed < plan.guards.size()) continue;
    variant->last_use = ++cache().uses;
    std::rotate(variants.begin(), variant, variant + 1);
    return variants.front().plan;
  }
  if (has_wrong_guess) ++found->second.wrong_guesses[index_of(request.place)];
  return nullptr;
}

SharedPlan compile_plan(const PlanRequest& request, std::vector<std::int64_t>& values) {
  NewPlan made;
  on_compiler_thread([&] { made = make_plan(request, knowledge_for(request)); });
  const runtime::Plan& plan = made.plan->plan();
  if (bind(plan, request.signature, values) < plan.guards.size())
    throw CompileError("internal error: a plan does not serve the graph that it was compiled for");
  add_variant(request, made);
  return made.plan;
}

void set_plan_limit(std::size_t limit) {
  const std::lock_guard lock(graph::graph_mutex());
  cache().plan_limit = std::max<std::size_t>(limit, 1);
}

}  // namespace skel::jit
