#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>
#include <utility>

#include "skel/runtime/buffer.hpp"
#include "skel/status.h"

// What the C++ functions that skelc writes take and give. See docs/skelc.md.
namespace skel {

/// A buffer that holds the elements of a shape, in row-major order.
template <Element T, std::size_t Rank>
struct Tensor {
  Tensor() = default;
  Tensor(Buffer<T> elements, const std::array<std::int64_t, Rank>& extents)
      : buffer(std::move(elements)), shape(extents) {}
  /// All of a buffer as rank 1, or its one element as rank 0.
  Tensor(Buffer<T> elements)
    requires(Rank <= 1)
      : buffer(std::move(elements)) {
    shape.fill(static_cast<std::int64_t>(buffer.size()));
  }
  /// A value on the host, which goes to the device of the call.
  Tensor(T value)
    requires(Rank == 0)
      : buffer(Buffer<T>::single(value)) {}

  Buffer<T> buffer;
  std::array<std::int64_t, Rank> shape = {};
};

namespace detail {

struct TensorIn {
  const BufferPart* part;
  ScalarType type;
  std::span<const std::int64_t> shape;
};

struct TensorOut {
  BufferPart part;
  ScalarType type;
  std::span<std::int64_t> shape;
};

/// Checks the types and ranks of both lists, since a header may be older than its object.
void run_export(skel_export& linked, std::span<const TensorIn> inputs, std::span<TensorOut> outputs);

/// For the headers that skelc writes.
template <class... Results, class... T, std::size_t... Rank>
auto call_export(skel_export& function, const Tensor<T, Rank>&... tensors) {
  const std::array<TensorIn, sizeof...(T)> inputs{
      TensorIn{&tensors.buffer.part(), scalar_type_of<T>, tensors.shape}...};
  std::tuple<Results...> results;
  std::apply(
      [&]<class... U, std::size_t... ResultRank>(Tensor<U, ResultRank>&... result) {
        std::array outputs{TensorOut{{}, scalar_type_of<U>, result.shape}...};
        run_export(function, inputs, outputs);
        auto output = outputs.begin();
        ((result.buffer = Buffer<U>::from_part(std::move(output++->part))), ...);
      },
      results);
  if constexpr (sizeof...(Results) == 1)
    return std::get<0>(std::move(results));
  else
    return results;
}

}  // namespace detail
}  // namespace skel
