#pragma once

#include <array>
#include <cstdint>
#include <skel/device.hpp>
#include <string>

#include "runtime/memory/buffer.hpp"

namespace skel::test {

/// How a device is made to run a program.
enum class Setting : std::uint8_t {
  Plain,
  GeneralPlan,      ///< Each run is compiled whole, with every class unknown.
  Streamed,         ///< So little memory is left that large arrays lie on the host.
  ModestProcessor,  ///< In place of `cpu`: narrow vectors, a tiny cache, and few arguments to a kernel.
};
inline constexpr std::array setting_names{"Plain", "GeneralPlan", "Streamed", "ModestProcessor"};

/// Makes the device current, in that setting.
class Venue {
 public:
  Venue(const std::string& device, Setting setting);

 private:
  DeviceScope scope_;
  runtime::Buffer ballast_;
};

}  // namespace skel::test
