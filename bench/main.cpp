// Measures workloads and prints a line of JSON for each. compare.py puts them beside the peers.

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <exception>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "bench/measure.hpp"

using namespace skel;
using namespace skel::bench;

namespace {

struct Run {
  const Workload* workload;
  std::optional<Math> math;
  std::int64_t offset;
};

/// From ROW[:MATH[:OFFSET]].
Run parse_run(const std::string& text) {
  std::istringstream parts(text);
  std::string row;
  std::string math;
  std::string offset;
  std::getline(parts, row, ':');
  std::getline(parts, math, ':');
  std::getline(parts, offset);

  const auto workload = std::ranges::find(workloads(), row, &Workload::name);
  if (workload == workloads().end()) throw std::invalid_argument("there is no such workload");
  if (!math.empty() && math != "precise" && math != "fast")
    throw std::invalid_argument("the math mode must be precise or fast");
  if (!offset.empty() && offset != "-1" && offset != "0" && offset != "1")
    throw std::invalid_argument("the offset must be -1, 0 or 1");
  Run run{&*workload, std::nullopt, offset.empty() ? 0 : std::stoi(offset)};
  if (!math.empty()) run.math = math == "fast" ? Math::fast : Math::precise;
  return run;
}

void report(const Run& run, Scale scale, const Method& method) {
  std::optional<MathScope> scope;
  if (run.math) scope.emplace(*run.math);
  scale.offset = run.offset;
  const Measurement m = measure(*run.workload, scale, method);
  fmt::print(R"({{"row": "{}", "ms": {}, "first_call_ms": {}, "input_bytes": {}, "output_bytes": {}, )"
             R"("peak_bytes": {}, "warm_allocations": {}, "launches": {}}})"
             "\n",
             run.workload->name, m.milliseconds, m.first_call_milliseconds, m.input_bytes, m.output_bytes,
             m.peak_bytes, m.warm_allocations, m.launches_per_call);
  // A later run may crash.
  std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) {
  std::string subject = "setting up";
  try {
    std::vector<std::string> runs;
    for (const Workload& workload : workloads()) runs.emplace_back(workload.name);
    Scale scale;
    Method method;
    bool copy_rate = false;
    bool list_devices = false;
    CLI::App app("Times skel's workloads on SKEL_DEVICE");
    app.add_option("runs", runs,
                   "Each is ROW[:MATH[:OFFSET]], where OFFSET is added to every extent. By default, every "
                   "row in the mode SKEL_MATH");
    app.add_option("--shrink", scale.shrink, "Divide the number of elements")->check(CLI::Range(1, 1 << 22));
    app.add_option("--grow", scale.growth, "Multiply the number of elements")->check(CLI::Range(1, 8));
    app.add_option("--calls", method.calls, "Fix the calls in a batch, as ranks need")
        ->check(CLI::Range(1, 10000));
    app.add_flag("--host-inputs", method.has_host_inputs, "Make the inputs without starting the compiler");
    app.add_flag("--copy-rate", copy_rate, "Only print the rate of a copy from pinned memory");
    app.add_flag("--list-devices", list_devices, "Only print the devices present");
    CLI11_PARSE(app, argc, argv);

    if (list_devices) {
      for (const Device& device : devices()) fmt::print("{}\t{}\n", device.name(), device.description());
      return 0;
    }
    if (copy_rate) {
      fmt::print("{{\"bytes_per_ms\": {}, \"with_half_returning\": {}}}\n", pinned_bytes_per_millisecond(0),
                 pinned_bytes_per_millisecond(0.5));
      return 0;
    }
    for (const std::string& run : runs) {
      subject = run;
      report(parse_run(run), scale, method);
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "skel-bench: %s: %s\n", subject.c_str(), error.what());
    return 1;
  }
}
