// Instruments: runtime/device/device_text.cpp runtime/device/target.cpp runtime/support/sizes.cpp

#include "runtime/device/device_text.hpp"

#include "runtime/device/target.hpp"
#include "skel/error.hpp"
#include "test/parsers/target.hpp"

namespace skel::fuzzing {
namespace {

void try_device(std::string_view input) {
  const runtime::DeviceText text = runtime::parse_device_text(input);
  const std::vector<runtime::DeviceEntry> members = members_of(text);
  require(!members.empty() && members.size() <= runtime::most_members, "the members are within the limit");
  runtime::DeviceText again;
  try {
    again = runtime::parse_device_text(to_string(text));
  } catch (const DeviceError&) {
    require(to_string(text).size() > runtime::longest_device_text, "a device's name can be parsed");
    return;
  }
  require(again.entries == text.entries && again.spans_ranks == text.spans_ranks,
          "a device's name means that device");
}

}  // namespace

std::vector<std::string> seeds() {
  return {"cpu", "cuda:0*2@1.5 GiB, opencl:1#3", "mpi(cpu@4096,cpu)", "mpi", "cuda:sm_90", "cpu:x86-64-v3"};
}

void try_input(std::string_view input) {
  for (const auto parse : {try_device, +[](std::string_view text) { runtime::parse_target(text); }}) {
    try {
      parse(input);
    } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): as promised.
    }
  }
}

}  // namespace skel::fuzzing
