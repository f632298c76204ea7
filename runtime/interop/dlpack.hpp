#pragma once

#include <dlpack/dlpack.h>

#include <memory>

#include "runtime/interop/region.hpp"

namespace skel::runtime {

/// Throws an `Error` if skel lacks its type or device, or it fails `check`.
Region region_of(const DLTensor& tensor);

/// A tensor that keeps `owner` until its deleter is called.
DLManagedTensor* to_dlpack(Region region, std::shared_ptr<void> owner);

}  // namespace skel::runtime
