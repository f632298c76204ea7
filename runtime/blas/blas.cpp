#include "runtime/blas/blas.hpp"

namespace skel::runtime::blas {

Library* library_for(Device& device) {
  if (device.group()) return nullptr;
  if (device.target().backend == Backend::Cuda) return cublas(device);
  return device.target().backend == Backend::Cpu ? openblas() : nullptr;
}

}  // namespace skel::runtime::blas
