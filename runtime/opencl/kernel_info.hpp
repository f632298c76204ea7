#pragma once

#include <functional>
#include <string>

#include "runtime/kernels/signature.hpp"
#include "runtime/opencl/queue.hpp"

namespace skel::runtime::opencl {

/// What the driver tells of a kernel that was built with `-cl-kernel-arg-info`. That leaves out the sizes of
/// structs, and what typedefs stand for.
KernelSignature reported_signature(const std::string& name, cl_kernel kernel, const Queue& queue);

/// The answer of an OpenCL call that takes a capacity, a place and a size.
template <class T, class Query>
T value_from(const Queue& queue, const Query& query) {
  T value{};
  queue.check(query(sizeof value, &value, nullptr), "describe a kernel");
  return value;
}

template <class T>
T group_property(const Queue& queue, cl_kernel kernel, cl_kernel_work_group_info key) {
  return value_from<T>(queue, std::bind_front(queue.loader().group_info, kernel, queue.device(), key));
}

}  // namespace skel::runtime::opencl
