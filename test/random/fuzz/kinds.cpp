#include "test/random/fuzz/kinds.hpp"

#include <fmt/core.h>

#include "runtime/device/device_text.hpp"
#include "test/random/random.hpp"

namespace skel::test {

std::vector<std::size_t> kinds_for(std::string_view device) {
  const runtime::DeviceText text = runtime::parse_device_text(device);
  const bool is_plain =
      device != "reference" && !text.is_group() && !text.entries.front().cap && !text.entries.front().number;
  std::vector<std::size_t> choice;
  for (std::size_t k = 0; k < kinds.size(); ++k) {
    const bool changes_device = kinds[k].is_on_group || kinds[k].setting != Setting::Plain;
    if (kinds[k].setting == Setting::ModestProcessor ? device == "cpu" : is_plain || !changes_device)
      choice.push_back(k);
  }
  return choice;
}

std::size_t pick_kind(const std::vector<std::size_t>& choice, std::uint64_t seed) {
  std::vector<std::size_t> tickets;
  for (const std::size_t k : choice) tickets.insert(tickets.end(), kinds[k].weight, k);
  return Random(~seed).pick(tickets);
}

Trial make_trial(const Kind& kind, const std::string& device, std::uint64_t seed) {
  if (!kind.is_on_group) return {seed, kind.scale, device, kind.setting};
  const bool is_mixed = device != "cpu" && seed % 3 == 0;
  return {seed, kind.scale, is_mixed ? device + ",cpu" : fmt::format("{}*{}", device, 2 + seed % 4)};
}

}  // namespace skel::test
