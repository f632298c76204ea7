#include "runtime/support/driver_library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <atomic>
#include <cstdlib>

#include "skel/error.hpp"

namespace skel::runtime {
namespace {

std::atomic<bool> exiting = false;

/// Loading runs the library's initialisers.
void* load(const char* file, DriverLibrary::Symbols symbols) {
  const DefaultFloatEnvironment environment;
  return dlopen(file, RTLD_NOW | (symbols == DriverLibrary::Symbols::Global ? RTLD_GLOBAL : RTLD_LOCAL));
}

}  // namespace

DriverLibrary::DriverLibrary(const char* file, std::string_view advice, Symbols symbols)
    : file_(file), handle_(load(file, symbols)) {
  if (!handle_) throw DeviceError(fmt::format("{}; {}", dlerror(), advice));
  if (symbols == Symbols::Global) handle_ = RTLD_DEFAULT;
}

void* DriverLibrary::address_of(const char* symbol) const {
  void* const address = dlsym(handle_, symbol);
  if (!address) throw DeviceError(fmt::format("{} is too old: it has no {}", file_, symbol));
  return address;
}

bool DriverLibrary::is_inherited() const { return origin_.is_inherited(); }

void DriverLibrary::require_usable(std::string_view device) const {
  if (is_inherited())
    throw DeviceError(fmt::format("{} cannot be used after fork; use the cpu device in the child", device));
}

bool DriverLibrary::accepts_releases() const { return !is_inherited() && !exiting; }

void DriverLibrary::watch_for_exit() {
  std::atexit([] { exiting = true; });
}

}  // namespace skel::runtime
