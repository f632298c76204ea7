/* Written by skelc. Do not edit. */
#ifndef SKELC_version1_H
#define SKELC_version1_H

#include <skel/status.h>

#if !defined(__cplusplus) || __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#ifdef __cplusplus
extern "C" {
#endif

/* Each returns when its results are ready. Free a result by calling its deleter. */
/* (x: float of rank 1, factor: int32_t of rank 0) -> (int32_t of rank 1, float of rank 1) */
skel_status version1_work(const DLTensor*, const DLTensor*, DLManagedTensor**, DLManagedTensor**);

#ifdef __cplusplus
}
#endif
#endif

#if defined(__cplusplus) && __cplusplus >= 202002L
#include <skel/runtime/tensor.hpp>

extern "C" skel_export skel_export_version1_work;

namespace version1 {

inline ::std::tuple<::skel::Tensor<::std::int32_t, 1>, ::skel::Tensor<float, 1>> work(const ::skel::Tensor<float, 1>& x, const ::skel::Tensor<::std::int32_t, 0>& factor) {
  return ::skel::detail::call_export<::skel::Tensor<::std::int32_t, 1>, ::skel::Tensor<float, 1>>(::skel_export_version1_work, x, factor);
}

}  // namespace version1
#endif

#endif
