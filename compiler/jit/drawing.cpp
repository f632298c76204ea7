#include "compiler/jit/drawing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "compiler/jit/explain.hpp"

namespace skel::jit {
namespace {

constexpr std::size_t widest_line = 64;

/// A quoted label with left-aligned lines, which are folded at a blank if they are long.
std::string label(std::string_view text) {
  std::string quoted = "\"";
  for (std::size_t column = 0; const char letter : text) {
    if (letter == '\n' || (letter == ' ' && column >= widest_line)) {
      quoted += letter == '\n' ? "\\l" : "\\l    ";
      column = 0;
      continue;
    }
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter == '&' ? "&amp;" : std::string(1, letter);
    ++column;
  }
  return quoted + '"';
}

std::string array_text(const Program& program, NodeId array) {
  const auto is_among = [&](const std::vector<NodeId>& all) { return std::ranges::count(all, array) != 0; };
  const char* role = is_among(program.inputs) ? "input: " : is_among(program.outputs) ? "result: " : "";
  return fmt::format("{}{} {}", role, name_of(program[array].type), shape_text(program[array].shape));
}

}  // namespace

void Drawing::add_plan(const Scheduled& scheduled, std::string_view device) {
  const std::size_t part = parts_++;
  const Program& program = scheduled.program;
  const auto id_of = [&](NodeId array) { return fmt::format("array_{}_{}", part, index_of(array)); };
  body_ += fmt::format("  subgraph cluster_{} {{\n    label={}\n", part, label(device));
  std::set<NodeId> arrays;
  for (std::size_t k = 0; k < scheduled.fused.kernels.size(); ++k) {
    const fusion::Kernel& kernel = scheduled.fused.kernels[k];
    const std::string id = fmt::format("kernel_{}_{}", part, k + 1);
    body_ += fmt::format("    {} [shape=box style=filled fillcolor=aliceblue label={}]\n", id,
                         label(describe_kernel(scheduled, k)));
    for (const NodeId array : kernel.read_arrays())
      body_ += fmt::format("    {} -> {}\n", id_of(*arrays.insert(array).first), id);
    for (const NodeId array : kernel.written_arrays()) {
      body_ += fmt::format("    {} -> {}\n", id, id_of(*arrays.insert(array).first));
      if (const std::optional<NodeId> base = scatter_base(program[array]))
        body_ += fmt::format("    {} -> {}\n", id_of(*arrays.insert(*base).first), id);
    }
  }
  for (const NodeId array : arrays)
    body_ += fmt::format("    {} [label={}]\n", id_of(array), label(array_text(program, array)));
  body_ += "  }\n";
}

void Drawing::add_note(std::string_view text) {
  body_ += fmt::format("  note_{} [shape=note label={}]\n", parts_++, label(text));
}

}  // namespace skel::jit
