#pragma once

#include "compiler/fusion/kernel.hpp"
#include "compiler/symbolic/facts.hpp"

namespace skel::schedule {

/// Whether a kernel reads its rows one way through memory and writes them the other, as the scan of a
/// transposed view does. A GPU's group must then take several neighbouring rows at once.
enum class Crossing : std::uint8_t { None, LoadsAlong, StoresAlong };

/// Small kernels have none, nor have short rows, of which a group takes many anyway.
Crossing find_crossing(const fusion::Kernel& kernel, symbolic::Facts& facts);

}  // namespace skel::schedule
