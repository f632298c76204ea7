// Measures workloads and prints a line of JSON for each. compare.py puts them beside the peers.

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <exception>
#include <string>
#include <vector>

#include "bench/measure.hpp"

using namespace skel;
using namespace skel::bench;

namespace {

void report(const Workload& workload, const Measurement& m) {
  fmt::print(R"({{"row": "{}", "ms": {}, "first_call_ms": {}, "input_elements": {}, )"
             R"("input_and_output_bytes": {}, "peak_bytes": {}, "warm_allocations": {}, "launches": {}}})"
             "\n",
             workload.name, m.milliseconds, m.first_call_milliseconds, m.input_elements,
             m.input_and_output_bytes, m.peak_bytes, m.warm_allocations, m.launches_per_call);
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> names;
  for (const Workload& workload : workloads()) names.emplace_back(workload.name);

  std::vector<std::string> rows = names;
  Scale scale;
  bool list_devices = false;
  CLI::App app("Times skel's workloads on SKEL_DEVICE, in the mode SKEL_MATH");
  app.add_option("rows", rows, "The workloads; by default, all")->check(CLI::IsMember(names));
  app.add_option("--shrink", scale.shrink, "Divide the number of elements")->check(CLI::Range(1, 1 << 22));
  app.add_option("--offset", scale.offset, "Add to every extent")->check(CLI::Range(-1, 1));
  app.add_flag("--list-devices", list_devices, "Only print the devices present");
  CLI11_PARSE(app, argc, argv);

  if (list_devices) {
    for (const Device& device : devices()) fmt::print("{}\t{}\n", device.name(), device.description());
    return 0;
  }
  for (const Workload& workload : workloads())
    if (std::ranges::count(rows, workload.name) > 0) report(workload, measure(workload, scale));
} catch (const std::exception& error) {
  std::fprintf(stderr, "skel-bench: %s\n", error.what());
  return 1;
}
