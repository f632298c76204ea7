#pragma once

#include <string>

#include "skel/array.hpp"

namespace skel {

namespace detail::untyped {

Handle load_npy(ScalarType type, const std::string& path);
void save_npy(const std::string& path, const Argument& x);

}  // namespace detail::untyped

/// Reads a NumPy file to the current device. Throws `FileError` unless it is whole and holds `T`.
template <Element T>
Array<T> load_npy(const std::string& path) {
  return detail::wrap<T>(detail::untyped::load_npy(detail::scalar_type_of<T>, path));
}

/// Writes a NumPy file. If that fails, it throws `FileError` and an existing file is left as it was.
template <ArrayLike X>
void save_npy(const std::string& path, const X& x) {
  detail::untyped::save_npy(path, x);
}

}  // namespace skel
