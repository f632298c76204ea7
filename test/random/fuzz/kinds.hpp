#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "test/random/trial.hpp"

namespace skel::test {

/// One sort of trial. A seed picks its kind as well as its program.
struct Kind {
  std::string_view name;
  /// How often it is picked, relative to the others.
  int weight;
  Scale scale;
  Setting setting = Setting::Plain;
  /// Whether it runs on a group that is made of the device.
  bool is_on_group = false;
};

inline constexpr std::array<Kind, 9> kinds{{
    {"small", 136, Scale::Small},
    {"large", 10, Scale::Large},
    {"group", 24, Scale::Small, Setting::Plain, true},
    {"large-group", 4, Scale::Large, Setting::Plain, true},
    {"general", 12, Scale::Small, Setting::GeneralPlan},
    {"large-general", 2, Scale::Large, Setting::GeneralPlan},
    {"modest", 8, Scale::Small, Setting::ModestProcessor},
    {"large-modest", 2, Scale::Large, Setting::ModestProcessor},
    {"streamed", 2, Scale::Large, Setting::Streamed},
}};

/// The positions in `kinds` of those that the device can run. It opens no device.
std::vector<std::size_t> kinds_for(std::string_view device);
std::size_t pick_kind(const std::vector<std::size_t>& choice, std::uint64_t seed);
Trial make_trial(const Kind& kind, const std::string& device, std::uint64_t seed);

}  // namespace skel::test
