#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/device/target.hpp"

// Shows each stage's output, for `emit` and for SKEL_DUMP.
namespace skel::jit {

struct Scheduled;

enum class Stage : std::uint8_t { Graph, Kernel, Llvm, Code };

/// Throws an `Error` that begins with `context`, unless the text is "graph", "kernel", "llvm" or "code".
Stage parse_stage(std::string_view context, std::string_view text);

std::string render(Stage stage, const Scheduled& scheduled, const runtime::Target& target);

bool is_dump_requested();

/// Prints the stages that SKEL_DUMP lists to standard error.
void dump_on_request(const Scheduled& scheduled, const runtime::Target& target);

}  // namespace skel::jit
