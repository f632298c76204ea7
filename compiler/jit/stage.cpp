#include "compiler/jit/stage.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <ranges>

#include "compiler/codegen/codegen.hpp"
#include "compiler/jit/pipeline.hpp"
#include "runtime/support/parse.hpp"

namespace skel::jit {
namespace {

constexpr std::array<std::string_view, 4> stage_names{"graph", "kernel", "llvm", "code"};

}  // namespace

Stage parse_stage(std::string_view context, std::string_view text) {
  const auto* found = std::ranges::find(stage_names, text);
  if (found == stage_names.end())
    throw Error(fmt::format("{}: there is no stage \"{}\"; use graph, kernel, llvm or code", context, text));
  return static_cast<Stage>(found - stage_names.begin());
}

std::string render(Stage stage, const Scheduled& scheduled, const runtime::Target& target) {
  if (stage == Stage::Graph) return to_string(scheduled.program);
  std::string text;
  for (std::size_t i = 0; const schedule::Schedule& placed : scheduled.schedules) {
    if (stage == Stage::Kernel) {
      text += fmt::format("{}  schedule: {}\n", to_string(scheduled.fused.kernels[i++]), placed.description);
      continue;
    }
    for (const schedule::Launch& launch : placed.launches)
      text += (stage == Stage::Llvm ? codegen::llvm_text : codegen::code_text)(launch.function, target);
  }
  return text;
}

bool is_dump_requested() { return !runtime::setting("SKEL_DUMP").empty(); }

void dump_on_request(const Scheduled& scheduled, const runtime::Target& target) {
  for (const auto part : std::views::split(runtime::setting("SKEL_DUMP"), ',')) {
    const Stage stage = parse_stage("SKEL_DUMP", runtime::trimmed({part.begin(), part.end()}));
    fmt::print(stderr, "{}", render(stage, scheduled, target));
  }
}

}  // namespace skel::jit
