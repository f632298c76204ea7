#pragma once

#include <string_view>

#include "runtime/cpu/float_environment.hpp"
#include "runtime/support/origin.hpp"

namespace skel::runtime {

template <class Signature>
class DriverFunction;

/// Drivers compute in floating point, and start threads that inherit the environment. So each call has the
/// default one, and leaves the caller's as it was.
template <class Result, class... Parameters>
class DriverFunction<Result(Parameters...)> {
 public:
  explicit DriverFunction(void* address) : function_(reinterpret_cast<Result (*)(Parameters...)>(address)) {}

  Result operator()(Parameters... arguments) const {
    const DefaultFloatEnvironment environment;
    return function_(arguments...);
  }

 private:
  Result (*function_)(Parameters...);
};

/// A vendor's shared library, loaded at run time and never unloaded.
class DriverLibrary {
 public:
  /// Whether its symbols join the program's, whose own then come first.
  enum class Symbols : bool { Private, Global };

  /// Throws `DeviceError`, ending with `advice`, if the library cannot be loaded.
  DriverLibrary(const char* file, std::string_view advice, Symbols symbols = Symbols::Private);

  /// Throws `DeviceError` if there is no such function.
  template <class Signature>
  DriverFunction<Signature> find(const char* symbol) const {
    return DriverFunction<Signature>(address_of(symbol));
  }
  template <class T>
  T* find_object(const char* symbol) const {
    return static_cast<T*>(address_of(symbol));
  }

  /// Whether it was loaded before a `fork` that made this process. Its threads and handles are then gone.
  bool is_inherited() const;
  /// Throws `DeviceError` if it is inherited.
  void require_usable(std::string_view device) const;
  /// Whether it is safe to hand resources back: not if it is inherited, nor once it may have shut down.
  bool accepts_releases() const;

  /// Call once a driver has started, so that skel learns of `exit` before that driver's own handlers run.
  static void watch_for_exit();

 private:
  void* address_of(const char* symbol) const;

  const char* file_;
  void* handle_;
  Origin origin_;
};

}  // namespace skel::runtime
