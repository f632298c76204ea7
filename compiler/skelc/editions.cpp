#include "compiler/skelc/editions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <filesystem>

#include "compiler/codegen/codegen.hpp"
#include "compiler/jit/ahead_of_time.hpp"
#include "compiler/jit/compiler_thread.hpp"
#include "compiler/symbolic/formulas.hpp"
#include "runtime/plan/format.hpp"

namespace skel::skelc {
namespace {

using graph::Fit;
using runtime::exports::Edition;
using runtime::exports::Interface;

/// Of one function for one target. The text of a kernel's IR stands for the time that LLVM takes over it.
constexpr std::size_t most_plans = 512;
constexpr std::size_t most_text_bytes = std::size_t{4} << 20;
constexpr std::size_t most_text_bytes_for_speed = std::size_t{256} << 10;
constexpr std::size_t most_general_plans = 16;

/// Plans in order, of which the first whose guards pass is chosen.
class Choices {
 public:
  explicit Choices(std::size_t extent_count) {
    while (extents_.size() < extent_count) extents_.push_back(algebra_.parameter(std::ssize(extents_), 0));
    edition_.selector.parameter_count = extent_count;
  }

  std::size_t size() const { return guards_.size(); }
  bool serves(const Example& example) const { return choose(edition_, example).has_value(); }

  void add(const runtime::Plan& plan, std::vector<std::uint32_t> constants) {
    const std::vector<Expr> values = symbolic::read_formulas(plan.formulas, extents_);
    std::vector<Expr>& own = guards_.emplace_back();
    for (const runtime::Guard& guard : plan.guards) own.push_back(values[index_of(guard.condition)]);
    distinct_guards_.insert(own.begin(), own.end());
    const std::vector<std::byte> saved = runtime::save_plan(plan);
    edition_.choices.push_back({.constants = std::move(constants),
                                .plan = {reinterpret_cast<const char*>(saved.data()), saved.size()}});

    const symbolic::FormulaWriter writer(extents_.size(),
                                         std::vector(distinct_guards_.begin(), distinct_guards_.end()));
    edition_.selector = writer.formulas();
    for (std::size_t k = 0; k < size(); ++k) {
      edition_.choices[k].guards.clear();
      for (const Expr guard : guards_[k]) edition_.choices[k].guards.push_back(writer.value_of(guard));
    }
  }

  Edition take() { return std::move(edition_); }

 private:
  symbolic::Algebra algebra_;
  std::vector<Expr> extents_;
  std::vector<std::vector<Expr>> guards_;
  std::set<Expr> distinct_guards_;
  Edition edition_;
};

std::vector<Interface::Array> results_of(const jit::Traced& traced) {
  std::vector<Interface::Array> results;
  results.reserve(traced.outputs.size());
  for (const Handle& output : traced.outputs)
    results.push_back({.type = output->type, .rank = static_cast<std::uint8_t>(output->shape.rank())});
  return results;
}

/// Makes one function's edition for one target.
class Editor {
 public:
  Editor(const Driver& driver, const Export& function, const runtime::Target& target, std::string prefix,
         Compiled& compiled)
      : driver_(driver),
        function_(function),
        target_(target),
        prefix_(std::move(prefix)),
        compiled_(compiled) {}

  Edition run(const Examples& examples) {
    Choices general(examples.required.front().size());
    const std::vector<Planned> fallbacks = plan_generally(examples, general);
    text_bytes_ = 0;

    Choices choices(examples.required.front().size());
    // Gives the first example that there was no room for.
    const auto plan_exactly = [&](const std::vector<Example>& list,
                                  std::size_t text_limit) -> const Example* {
      for (const Example& example : list) {
        if (choices.serves(example) || !general.serves(example)) continue;
        if (choices.size() >= most_plans || text_bytes_ >= text_limit) return &example;
        if (const std::optional<Planned> planned = plan(example, Fit::Exact))
          choices.add(planned->plan, planned->constants);
      }
      return nullptr;
    };
    plan_exactly(examples.required, SIZE_MAX);
    plan_exactly(examples.common, most_text_bytes);
    if (!examples.depend_on_order)
      plan_exactly(examples.further, most_text_bytes_for_speed);
    else if (const Example* missed = plan_exactly(examples.further, most_text_bytes))
      warn_of_gap(*missed);

    const auto first_general = static_cast<std::uint32_t>(choices.size());
    for (const Planned& fallback : fallbacks) choices.add(fallback.plan, fallback.constants);
    Edition edition = choices.take();
    edition.first_general = first_general;
    compile_kernels(edition);
    return edition;
  }

 private:
  struct Planned {
    runtime::Plan plan;
    std::vector<std::uint32_t> constants;
  };

  void warn_of_gap(const Example& example) const {
    report(Severity::Warning, function_.place,
           fmt::format("on {}, float sums may round otherwise than in the JIT at some sizes, such as {}; "
                       "--shapes or Math::reproducible prevents that",
                       to_string(target_), describe(function_, example)));
  }

  /// Most functions need one. Some operations record another graph for an empty array.
  std::vector<Planned> plan_generally(const Examples& examples, Choices& choices) {
    std::vector<Planned> plans;
    std::deque<Example> waiting(examples.required.begin(), examples.required.end());
    for (; !waiting.empty() && plans.size() < most_general_plans; waiting.pop_front()) {
      const Example& example = waiting.front();
      std::optional<Planned> planned = choices.serves(example) ? std::nullopt : plan(example, Fit::General);
      if (!planned) continue;
      choices.add(planned->plan, planned->constants);
      plans.push_back(std::move(*planned));
      for (const std::int64_t extent : {0, 1, 2}) {
        waiting.emplace_back(example.size(), extent);
        for (const std::vector<std::size_t>& positions : examples.classes) {
          Example& other = waiting.emplace_back(example);
          for (const std::size_t position : positions) other[position] = extent;
        }
      }
    }
    if (plans.empty()) reject(function_.place, "this function has no plan that serves all sizes");
    return plans;
  }

  /// Nothing if the function refuses the example, or gives results of other ranks for it.
  std::optional<Planned> plan(const Example& example, Fit fit) {
    const auto [traced, failure] = driver_.trace(function_, example, fit, target_.backend);
    if (failure || !std::ranges::equal(results_of(traced), compiled_.interface.results, {},
                                       &Interface::Array::rank, &Interface::Array::rank))
      return std::nullopt;
    const auto describe_line = [&](graph::Line line) {
      const Place& place = driver_.place_of(line, function_);
      return fmt::format("they do not suit the operation at {}:{}:{}",
                         std::filesystem::path(place.file).filename().string(), place.line, place.column);
    };
    Planned planned{jit::compile_ahead(
        traced, target_, {[this](const ir::Function& kernel) { return declare(kernel); }, describe_line})};
    for (const Handle& constant : traced.constants) planned.constants.push_back(number_of(*constant));
    return planned;
  }

  std::uint32_t number_of(const graph::Node& node) {
    const std::span<const std::byte> bytes =
        node.buffer.host_bytes().first(graph::element_count(node) * size_of(node.type));
    Interface::Constant constant{.type = node.type,
                                 .bytes = {reinterpret_cast<const char*>(bytes.data()), bytes.size()}};
    for (const Extent extent : node.shape) constant.extents.push_back(extent.hint());
    std::vector<Interface::Constant>& all = compiled_.interface.constants;
    const std::size_t number = std::ranges::find(all, constant) - all.begin();
    if (number == all.size()) all.push_back(std::move(constant));
    return number;
  }

  /// Plans share kernels, whose code is made later.
  runtime::KernelImage declare(const ir::Function& kernel) {
    const auto [entry, is_new] = numbers_.try_emplace(to_string(kernel), kernels_.size());
    if (is_new) {
      text_bytes_ += entry->first.size();
      kernels_.push_back(kernel);
      kernels_.back().name = fmt::format("{}_{}", prefix_, entry->second);
    }
    return codegen::describe(kernels_[entry->second]);
  }

  void compile_kernels(Edition& edition) const {
    const bool is_native = target_.backend == runtime::Backend::Cpu;
    const std::size_t first = compiled_.native_code.size();
    if (is_native) compiled_.native_code.resize(first + kernels_.size());
    edition.kernels.resize(kernels_.size());
    jit::side_by_side(kernels_.size(), [&](std::size_t k) {
      runtime::KernelImage image = codegen::compile(kernels_[k], target_);
      edition.kernels[k].name = image.name;
      (is_native ? compiled_.native_code[first + k] : edition.kernels[k].code) = std::move(image.code);
    });
  }

  const Driver& driver_;
  const Export& function_;
  const runtime::Target& target_;
  /// Of the kernels' names, which become symbols of the user's program.
  std::string prefix_;
  Compiled& compiled_;
  std::map<std::string, std::size_t> numbers_;
  std::vector<ir::Function> kernels_;
  std::size_t text_bytes_ = 0;
};

}  // namespace

Compiled compile_export(const Driver& driver, const Export& function, const Examples& examples,
                        const Options& options) {
  Compiled compiled{.interface = {.name = function.name,
                                  .parameters = function.parameters,
                                  .results = results_of(
                                      driver.trace(function, examples.required.front(), Fit::Exact).traced)}};
  for (const runtime::Target& target : options.targets) {
    // A name in the source may have letters that PTX does not allow, so the number keeps them apart.
    std::string prefix =
        fmt::format("{}_{}_{}_{}", options.library, function.number, function.name, to_string(target));
    std::ranges::replace_if(prefix, [](unsigned char c) { return c > 'z' || std::isalnum(c) == 0; }, '_');
    compiled.editions.push_back(Editor(driver, function, target, prefix, compiled).run(examples));
    compiled.interface.targets.push_back(to_string(target));
  }
  return compiled;
}

}  // namespace skel::skelc
