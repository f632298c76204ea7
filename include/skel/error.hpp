#pragma once

#include <stdexcept>

namespace skel {

/// The base of everything that skel throws.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Shapes or axes that do not fit the operation.
struct ShapeError : Error {
  using Error::Error;
};

/// An index outside its array.
struct IndexError : Error {
  using Error::Error;
};

/// A device that is absent, failed or cannot keep a promise, or operands on different devices.
struct DeviceError : Error {
  using Error::Error;
};

/// Arguments that do not fit a kernel or a task, or options that contradict each other.
struct ArgumentError : Error {
  using Error::Error;
};

/// A kernel that could not be built.
struct CompileError : Error {
  using Error::Error;
};

/// An allocation that failed even after pooled memory was released.
struct MemoryError : Error {
  using Error::Error;
};

/// A file that cannot be read or written, or does not hold what was asked for.
struct FileError : Error {
  using Error::Error;
};

}  // namespace skel
