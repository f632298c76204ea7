// Instruments: runtime/cache/entry.cpp compiler/jit/plan_outline.cpp runtime/kernels/built_code.cpp

#include "compiler/jit/plan_outline.hpp"
#include "runtime/cache/entry.hpp"
#include "runtime/kernels/built_code.hpp"
#include "test/parsers/records.hpp"
#include "test/runtime/example_plan.hpp"

namespace skel::fuzzing {
namespace {

constexpr std::string_view key = "key";

/// As each kind of value that skel itself takes apart.
void try_value(const std::string& value) {
  try {
    if (value.starts_with("SKELCODE")) {
      const std::string saved = runtime::save_built_code(runtime::load_built_code(value));
      require(saved.size() == value.size(), "a program is saved as it was loaded");
    } else {
      require(jit::save_outline(jit::load_outline(value)) == value, "a plan is saved as it was loaded");
    }
  } catch (const FileError&) {  // NOLINT(bugprone-empty-catch): as promised.
  }
}

}  // namespace

std::vector<std::string> seeds() {
  const runtime::KernelSignature signature{"scale",
                                           {{.name = "factor", .type = {"float", ScalarType::F32, 4, 4}}}};
  return {text_of(runtime::seal_entry(key, jit::save_outline({test::example_plan(), {"digest"}, 1}))),
          text_of(runtime::seal_entry(
              key, runtime::save_built_code({.kernels = {{signature, "entry", "code"}}})))};
}

void try_input(std::string_view input) {
  for (const std::string& bytes : {std::string(input), resealed(input)}) {
    const std::optional<std::string> value = runtime::open_entry(key, bytes_of(bytes));
    if (!value) continue;
    require(text_of(runtime::seal_entry(key, *value)) == bytes, "an entry is the one for its key and value");
    try_value(resealed(*value));
  }
}

}  // namespace skel::fuzzing
