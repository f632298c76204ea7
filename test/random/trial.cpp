#include "test/random/trial.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/api/device_access.hpp"
#include "runtime/device/group.hpp"
#include "test/random/run.hpp"

namespace skel::test {
namespace {

std::int64_t members_of(Device device) {
  const runtime::Group* const group = api::runtime_device(device).group();
  return group != nullptr ? std::ssize(group->members()) : 1;
}

std::string differences(const Trial& trial, const Sizes& sizes) {
  const Program& program = trial.program;
  Script on_reference(program, sizes, members_of(current_device()));
  Script on_device = on_reference;
  Device running = "reference";
  try {
    const std::vector<Result> expected = [&] {
      const DeviceScope scope(running);
      return run(program, on_reference);
    }();
    running = current_device();
    return trial.setting == Setting::GeneralPlan ? check_general_plans(expected, program, sizes)
                                                 : describe_differences(expected, run(program, on_device));
  } catch (const MemoryError& error) {
    // Not all work can stream.
    if (trial.setting == Setting::Streamed) return {};
    return fmt::format("{} ran out of memory: {}\n", running.name(), error.what());
  } catch (const std::exception& error) {
    return fmt::format("{} threw: {}\n", running.name(), error.what());
  }
}

}  // namespace

Trial::Trial(std::uint64_t seed, Scale scale, std::string device_text, Setting how)
    : program(make_program(seed, scale)), device(std::move(device_text)), setting(how) {
  if (setting == Setting::GeneralPlan) program.compilation = Compilation::AheadOfTime;
  program.has_loops = setting != Setting::ModestProcessor;
}

Trial Trial::with(const Program& other) const {
  Trial changed = *this;
  changed.program = other;
  return changed;
}

std::optional<std::string> find_disagreement(const Trial& trial) {
  const Venue venue(trial.device, trial.setting);
  for (const Sizes& sizes : trial.program.runs)
    if (const std::string text = differences(trial, sizes); !text.empty())
      return fmt::format("With extents {}, {}", fmt::join(sizes.extents, " x "), text);
  return std::nullopt;
}

std::string cpp_expression(const Trial& trial) {
  std::string runs;
  for (const Sizes& sizes : trial.program.runs) {
    Script script(trial.program, sizes, members_of(trial.device));
    const DeviceScope scope("reference");
    std::string remark;
    try {
      run(trial.program, script);
    } catch (const std::exception& error) {
      remark = prefixed("  // reference threw: ", error.what());
    }
    runs += fmt::format("[](Replay& replay) {{\n{}{}}},\n", script.listing().text(), remark);
  }
  return fmt::format("agrees_with_reference(\"{}\", Setting::{}, {{\n{}}})", trial.device,
                     setting_names[index_of(trial.setting)], prefixed("  ", runs));
}

std::string cpp_program(std::string_view heading, const std::vector<std::string>& expressions) {
  std::string body;
  for (const std::string& expression : expressions) body += prefixed("  ", "passes &= " + expression + ";");
  return fmt::format(R"({}// Run it with ./dev fuzz --replay FILE
#include "test/random/replay.hpp"

using namespace skel;
using namespace skel::test;

int main() {{
  bool passes = true;
{}  return passes ? 0 : 1;
}}
)",
                     prefixed("// ", heading), body);
}

}  // namespace skel::test
