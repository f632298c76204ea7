#include "compiler/split/phases.hpp"

#include <fmt/core.h>

#include "compiler/graph/backlog.hpp"
#include "compiler/split/fetch.hpp"
#include "compiler/split/lower.hpp"
#include "compiler/split/nodes.hpp"
#include "compiler/split/phasing.hpp"
#include "compiler/split/sample_sort.hpp"
#include "runtime/cpu/float_environment.hpp"
#include "skel/distribution.hpp"

namespace skel::split {
namespace {

using graph::Node;
using Positions = std::vector<std::size_t>;

class Phases {
 public:
  Phases(Steps& steps, Members& members) : steps_(steps), members_(members) {}

  void run(Loan& loan) {
    for (std::size_t position = 0; position < steps_.size(); ++position)
      if (steps_[position].is_stored()) note("input", steps_[position]);
    for (int number = 1; const std::optional<Phase> phase = next_phase(steps_); ++number) {
      members_.note([&] { return fmt::format("phase {}", number); });
      run_phase(*phase, loan);
    }
  }

 private:
  void note(std::string_view heading, const Step& step) {
    members_.note([&] {
      return fmt::format("{}: array {}, {}{}, {}", heading, step->position,
                         step.role == Role::Partial ? "partial results, " : "", array_text(*step.node),
                         skel::to_string(step.parts->partition.described()));
    });
  }

  /// Each member's nodes for the targets, which are null where it has no part.
  Graphs build(const Demand& demand, const Positions& targets) {
    Fetcher fetcher(members_);
    Graphs roots(members_.size(), std::vector<Handle>(targets.size()));
    Graphs prerequisites(members_.size());
    members_.together([&] {
      for (std::size_t member = 0; member < members_.size(); ++member) {
        runtime::Device* const device = members_.device(member);
        Regions regions(steps_, member, device ? *device : members_.group());
        for (std::size_t position = 0; position < steps_.size(); ++position) {
          const Step& step = steps_[position];
          for (const Box& box : demand.of(position, member)) {
            if (step.is_stored())
              regions.add(step, fetcher.fetch(step, member, box));
            else if (device)
              regions.compute(step, box);
          }
        }
        for (std::size_t k = 0; device && k < targets.size(); ++k) {
          const Step& step = steps_[targets[k]];
          if (const std::optional<Box> own = step.partition.held(step->shape, member))
            roots[member][k] = regions.exactly(step.node, *own);
        }
        prerequisites[member] = regions.prerequisites();
      }
    });
    fetcher.finish();
    if (has_calls(demand)) members_.compute(prerequisites);
    return roots;
  }

  bool has_calls(const Demand& demand) const {
    for (std::size_t position = 0; position < steps_.size(); ++position)
      for (std::size_t k = 0; demand.reaches(position) && k < steps_[position]->operands.size(); ++k)
        if (takes_whole(*steps_[position].node, k)) return true;
    return false;
  }

  void run_phase(const Phase& phase, Loan& loan) {
    const Positions& targets = phase.targets;
    Graphs roots = build(phase.demand, targets);
    // From here on the members' graphs alone hold what is needed no more, so they can reuse its memory.
    retire(steps_, phase);

    std::vector<std::vector<Handle>> nodes(targets.size(), std::vector<Handle>(members_.size()));
    bool has_work = false;
    for (std::size_t k = 0; k < targets.size(); ++k) {
      const Role role = steps_[targets[k]].role;
      const bool is_direct = role != Role::Lent && role != Role::Sorted;
      has_work |= is_direct;
      for (std::size_t member = 0; member < members_.size(); ++member)
        nodes[k][member] = is_direct ? roots[member][k] : std::move(roots[member][k]);
    }
    if (has_work) members_.compute(roots);
    for (std::size_t k = 0; k < targets.size(); ++k) finish(steps_[targets[k]], std::move(nodes[k]), loan);
  }

  void finish(Step& step, std::vector<Handle> nodes, Loan& loan) {
    if (step.role == Role::Lent) {
      for (std::size_t member = 0; member < nodes.size(); ++member)
        if (nodes[member]) loan.nodes[member].push_back(std::move(nodes[member]));
      loan.is_fallible |= step.is_fallible;
      step.parts = spent();
      return;
    }
    step.parts = step.role == Role::Sorted
                     ? sample_sort(members_, step, std::move(nodes))
                     : members_.parts(step.partition, std::move(nodes), step.is_fallible);
    note("  stores", step);
  }

  Steps& steps_;
  Members& members_;
};

}  // namespace

Job::Job(std::span<Node* const> nodes, std::span<Node* const> outputs, std::span<Node* const> lent) {
  const graph::Unflushed unflushed;
  nodes_.reserve(nodes.size());
  std::vector<Handle> operands;
  for (const Node* node : nodes) {
    operands.clear();
    for (const Handle& operand : node->operands) operands.push_back(nodes_[operand->position]);
    const Handle& copy = nodes_.emplace_back(copy_of(*node, node->shape, *node->device, operands));
    copy->position = node->position;
    copy->parts = node->parts;
    copy->buffer = node->buffer;
    copy->status = node->status;
    copy->is_on_host = node->is_on_host;
  }
  for (const Node* node : outputs) outputs_.push_back(node->position);
  for (const Node* node : lent) lent_.push_back(node->position);
}

Job::Result Job::run(Members& members, const Loan::Choice& choose) const {
  const graph::Unflushed unflushed;
  const MathScope as_written{Math::precise};
  const runtime::DefaultFloatEnvironment environment;
  members.agree([&](Fingerprint& job) {
    for (const Handle& node : nodes_) job.add(*node);
    for (const std::uint32_t position : outputs_) job.add(position);
    job.add(lent_.size());
  });
  Steps steps(members.group().strengths());
  const std::vector<Handle> images =
      lower(nodes_, steps, [&](const Step& indices) { return survey(members, indices); });
  const auto want = [](Step& step) { step.is_output = step.is_kept = true; };
  for (const std::uint32_t position : outputs_) want(steps[images[position]]);

  Result result{.loan = {.nodes = Graphs(members.size())}};
  if (!lent_.empty()) {
    result.loan.partition = choose(steps.settle(steps[images[lent_.front()]]));
    members.agree([&](Fingerprint& loan) { loan.add(result.loan.partition); });
  }
  for (const std::uint32_t position : lent_) {
    const Handle& array = images[position];
    const Handle node = graph::make_node(graph::Kind::Reshape, array->type, array->shape, *array->device);
    graph::attach(*node, array);
    Step& step = steps.add(node);
    step.role = Role::Lent;
    step.partition = result.loan.partition;
    want(step);
  }

  Phases(steps, members).run(result.loan);
  for (const std::uint32_t position : outputs_) result.outputs.push_back(steps[images[position]].parts);
  return result;
}

}  // namespace skel::split
