#include "runtime/cuda/driver.hpp"

#include <fmt/core.h>

#include <memory>

#include "skel/error.hpp"

namespace skel::runtime::cuda {

const Driver& Driver::instance() {
  static const Driver* const started = [] {
    auto driver = std::make_unique<Driver>();
    if (const Result result = driver->init(0); result != Result::Success)
      throw DeviceError("the CUDA driver could not start: " + driver->describe(result));
    DriverLibrary::watch_for_exit();
    return driver.release();
  }();
  return *started;
}

std::string Driver::describe(Result result) const {
  const char* name = nullptr;
  const char* meaning = nullptr;
  if (error_name(result, &name) != Result::Success || error_string(result, &meaning) != Result::Success)
    return fmt::format("error {}", static_cast<int>(result));
  return fmt::format("{} ({})", meaning, name);
}

void Driver::fail(Result result, std::string_view device, std::string_view action) const {
  const std::string message = fmt::format("{} could not {}: {}", device, action, describe(result));
  if (result == Result::OutOfMemory) throw MemoryError(message);
  throw DeviceError(message);
}

bool driver_predates(int release) {
  int version = 0;
  try {
    Driver::instance().library.find<Result(int*)>("cuDriverGetVersion")(&version);
  } catch (const DeviceError&) {
    return false;
  }
  return version / 1000 < release;
}

}  // namespace skel::runtime::cuda
