// Instruments: runtime/plan/format.cpp runtime/plan/validate.cpp runtime/plan/formula.cpp

#include "runtime/plan/format.hpp"
#include "test/parsers/records.hpp"
#include "test/runtime/example_plan.hpp"

namespace skel::fuzzing {

std::vector<std::string> seeds() { return {text_of(runtime::save_plan(test::example_plan()))}; }

void try_input(std::string_view input) {
  for (const std::string& bytes : {std::string(input), resealed(input)}) {
    runtime::Plan plan;
    try {
      plan = runtime::load_plan(bytes_of(bytes));
    } catch (const FileError&) {
      continue;
    }
    require(text_of(runtime::save_plan(plan)) == bytes, "a plan is saved as it was loaded");
    // Clearing millions of parameters would take most of the fuzzer's time.
    if (plan.formulas.parameter_count > 1000) continue;
    std::vector<std::int64_t> values(plan.formulas.value_count(), -1);
    plan.formulas.evaluate(values);
    for (const runtime::Guard& guard : plan.guards)
      require(index_of(guard.condition) < values.size(), "a guard names a value");
  }
}

}  // namespace skel::fuzzing
