#include "compiler/jit/explain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "compiler/fusion/chain.hpp"
#include "compiler/graph/callee.hpp"

namespace skel::jit {
namespace {

using fusion::Refusal;

constexpr std::string_view index_checks = "checks for bad indices";

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string bytes_text(double bytes) {
  if (bytes < 1000) return counted(static_cast<std::size_t>(bytes), "byte");
  const char* prefix = "kMGTPE";
  while ((bytes /= 1000) >= 999.5) ++prefix;
  return fmt::format("{:.3g} {}B", bytes, *prefix);
}

std::string operations_text(const fusion::Kernel& kernel) {
  std::map<std::string_view, int> counts;
  for (const fusion::Kernel* part : kernel.parts()) {
    for (const fusion::Term& term : part->terms) {
      if (term.checks_indices)
        counts[index_checks] = 1;
      else if (term.kind == fusion::TermKind::Apply)
        ++counts[info(term.op).name];
      if (term.kind == fusion::TermKind::Position) ++counts["gather"];
      if (term.kind == fusion::TermKind::Loop && term.component == 0) ++counts["loop"];
      if (term.kind == fusion::TermKind::Call && term.component == 0) ++counts[term.callee->name];
    }
  }
  if (std::ranges::any_of(kernel.reductions, &fusion::Reduction::checks_indices)) counts[index_checks] = 1;
  std::vector<std::string> words;
  words.reserve(counts.size());
  for (const auto& [name, count] : counts)
    words.push_back(count == 1 ? std::string(name) : fmt::format("{} x {}", count, name));
  const auto add = [&](std::string_view role, program::Reducer reducer) {
    words.push_back(fmt::format("the {} {}", role, program::name_of(reducer)));
  };
  for (const fusion::Fold& fold : kernel.folds)
    if (!fold.reduction.checks_indices) add("inner reduction", fold.reduction.reducer);
  for (const fusion::Reduction& reduction : kernel.reductions) {
    if (reduction.checks_indices) continue;
    if (kernel.form == fusion::Form::Sort)
      words.emplace_back("the sort");
    else
      add(kernel.form == fusion::Form::Scan ? "scan" : "reduction", reduction.reducer);
  }
  for (const fusion::Scatter& scatter : kernel.scatters) add("scatter", scatter.reducer);
  return words.empty() ? "only moves values" : fmt::format("fuses {}", fmt::join(words, ", "));
}

std::string traffic_text(const Program& program, const fusion::Kernel& kernel) {
  std::map<NodeId, double> reads;
  for (const fusion::Kernel* part : kernel.parts()) {
    const auto points = static_cast<double>(product(part->extents()).hint());
    for (const fusion::Term& term : part->terms) {
      if (term.kind == fusion::TermKind::Load) reads[term.array] += term.index.varies() ? points : 1;
      if (term.kind == fusion::TermKind::Whole) reads[term.array] += points;
    }
  }
  double read_bytes = 0;
  for (const auto& [array, elements] : reads)
    read_bytes +=
        std::min(elements, static_cast<double>(program[array].size().hint())) * size_of(program[array].type);
  double written_bytes = 0;
  for (const NodeId array : kernel.written_arrays())
    written_bytes += static_cast<double>(program[array].bytes().hint());
  return fmt::format("reads {} from {}, writes {} to {}", bytes_text(read_bytes),
                     counted(reads.size(), "array"), bytes_text(written_bytes),
                     counted(kernel.written_arrays().size(), "array"));
}

std::string stages_text(const fusion::Kernel& kernel) {
  const std::vector<NodeId> inputs = kernel.read_arrays();
  std::size_t stages = 0;
  std::size_t kept = 0;
  for (const fusion::Stage& stage : kernel.chain->stages) {
    if (std::ranges::count(inputs, stage.kernel.stores.front().array) != 0) continue;
    ++stages;
    kept += stage.kernel.stores.size() - stage.written.size();
  }
  if (stages == 1) return "  keeps rows of its input on chip\n";
  return fmt::format("  runs {}, with {} kept on chip\n", counted(stages, "stage"), counted(kept, "result"));
}

std::string_view split_text(fusion::Split split) {
  switch (split) {
    case fusion::Split::NotElementWise:
      return "a kernel that reduces, scans, scatters or loops cannot be a stage";
    case fusion::Split::FarReads: return "it is not read at small, fixed distances along the same axes";
    case fusion::Split::WrapBorder:
      return "stages before a border::wrap must have its shape, and use no other border along that axis";
    case fusion::Split::OuterAxis:
      return "stages may shift only along their last two axes, not counting up to four channels";
    case fusion::Split::ChainIsFull: return "the chain is as long as fits";
    case fusion::Split::TooNarrow: return "it has too few rows or columns";
    case fusion::Split::UnknownOffsets: break;
  }
  return "this plan serves all offsets and extents";
}

std::string reason_text(const Scheduled& scheduled, const fusion::Boundary& boundary) {
  const program::Node& node = scheduled.program[boundary.node];
  const std::string_view operation = node.checks_indices ? "check for bad indices" : operation_name(node);
  switch (boundary.refusal) {
    case Refusal::ReductionMustFinish:
      return fmt::format(
          "it needs that kernel's {}, which is known only when its reduction has finished, and is not used "
          "row by row",
          operation);
    case Refusal::RowsTooLong:
      if (node.size() == 1)
        return fmt::format(
            "it needs that kernel's {} of a whole large array, which the whole device must finish first",
            operation);
      return fmt::format(
          "it needs that kernel's {}, whose rows are too long and too few for a group of lanes to take each; "
          "storing the result lets the whole device share both passes",
          operation);
    case Refusal::RowsLeaveCache:
      return fmt::format(
          "it needs that kernel's {}, whose rows lie across memory and would not stay in the cache; "
          "storing the result lets both passes read in order",
          operation);
    case Refusal::ArrayMustBeComplete:
      return fmt::format("it reads that kernel's {}, of which no element is final until that kernel ends",
                         operation);
    case Refusal::BaseMustBeStored:
      return "it scatters into an array that that kernel must first have written";
    case Refusal::ScanOfScan:
      return "it scans what that kernel's scan gives, and a kernel makes one pass along the axis";
    case Refusal::DifferentForm:
      return "a kernel either reduces, scans, scatters or sorts, and that one does another of these";
    case Refusal::ReadAtOtherPositions:
      return fmt::format("it reads that kernel's stored {} at other positions", operation);
    case Refusal::RecomputeCostsMore:
      return fmt::format("it reads that kernel's {} several times an element, so storing it is cheaper",
                         operation);
    case Refusal::DifferentShape:
      return "that kernel runs over another shape, " +
             shape_text(scheduled.fused.groups[boundary.group].domain);
    case Refusal::DifferentReducedAxes: return "that kernel reduces other axes";
    case Refusal::TooLarge: break;
  }
  return "together they would have too many arrays or operations for one kernel";
}

}  // namespace

std::string shape_text(std::span<const Expr> extents) {
  std::vector<std::int64_t> values(extents.size());
  std::ranges::transform(extents, values.begin(), &Expr::hint);
  return fmt::format("{{{}}}", fmt::join(values, ", "));
}

std::string describe_kernel(const Scheduled& scheduled, std::size_t k) {
  const fusion::Kernel& kernel = scheduled.fused.kernels[k];
  const fusion::Group& group = scheduled.fused.groups[k];
  std::string text = fmt::format("kernel {}: {} over {}\n  {}\n  {}\n  schedule: {}\n", k + 1, kernel.name,
                                 shape_text(group.domain), operations_text(kernel),
                                 traffic_text(scheduled.program, kernel), scheduled.schedules[k].description);
  if (kernel.chain) text += stages_text(kernel);
  if (!group.boundary) return text;
  text += fmt::format("  is apart from kernel {} because {}\n", group.boundary->group + 1,
                      reason_text(scheduled, *group.boundary));
  if (group.boundary->split)
    text += fmt::format("  that result cannot stay on chip because {}\n", split_text(*group.boundary->split));
  return text;
}

std::string describe_kernels(const Scheduled& scheduled, std::string_view device) {
  std::string text = fmt::format("{} on {}\n", counted(scheduled.schedules.size(), "kernel"), device);
  for (std::size_t k = 0; k < scheduled.schedules.size(); ++k) text += describe_kernel(scheduled, k);
  return text;
}

}  // namespace skel::jit
