#pragma once

#include <dlpack/dlpack.h>

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>

#include "skel/strided.hpp"

// DLPack's tensors, as NumPy, PyTorch, JAX and CuPy exchange them. Streams are as in <skel/strided.hpp>.
namespace skel {

/// `DLManagedTensor`, or `DLManagedTensorVersioned`, which DLPack has had since 1.0.
template <class Managed>
concept ManagedTensor = requires(Managed* tensor) {
  { tensor->dl_tensor } -> std::same_as<DLTensor&>;
  tensor->deleter(tensor);
};

namespace detail {

namespace untyped {

Handle from_dlpack(ScalarType type, const DLTensor& tensor, std::optional<NativeHandle> stream,
                   std::shared_ptr<void> owner);
DLManagedTensor* to_dlpack(const Argument& x, std::optional<NativeHandle> stream);

}  // namespace untyped

template <class Managed>
concept Versioned = requires(Managed tensor) { tensor.version.major; };

struct CallDeleter {
  template <class Managed>
  void operator()(Managed* tensor) const {
    if (tensor->deleter) tensor->deleter(tensor);
  }
};

}  // namespace detail

/// An array on the tensor's device that rests on its memory, as `borrow` makes.
template <Element T>
Array<T> from_dlpack(const DLTensor& tensor, std::optional<NativeHandle> stream = {}) {
  return detail::wrap<T>(detail::untyped::from_dlpack(detail::scalar_type_of<T>, tensor, stream, nullptr));
}

/// The same, but skel takes the tensor, and calls its deleter once nothing needs it. If this throws, the
/// tensor is still the caller's.
template <Element T, ManagedTensor Managed>
Array<T> from_dlpack(Managed* tensor, std::optional<NativeHandle> stream = {}) {
  if (!tensor) throw ArgumentError("from_dlpack: the tensor is null");
  if constexpr (detail::Versioned<Managed>)
    if (tensor->version.major != 1)
      throw ArgumentError("from_dlpack: the tensor is not of DLPack's version 1");
  const auto owner = std::make_shared<std::unique_ptr<Managed, detail::CallDeleter>>();
  Array<T> x = detail::wrap<T>(
      detail::untyped::from_dlpack(detail::scalar_type_of<T>, tensor->dl_tensor, stream, owner));
  owner->reset(tensor);
  return x;
}

/// What `lend` gives, as a tensor that lasts until its deleter is called. It is for reading: `x` may share
/// it.
template <ManagedTensor Managed = DLManagedTensor, ArrayLike X>
Managed* to_dlpack(const X& x, std::optional<NativeHandle> stream = {}) {
  std::unique_ptr<DLManagedTensor, detail::CallDeleter> plain(detail::untyped::to_dlpack(x, stream));
  if constexpr (detail::Versioned<Managed>) {
    constexpr std::uint64_t read_only = 1;
    const auto deleter = [](Managed* self) {
      detail::CallDeleter()(static_cast<DLManagedTensor*>(self->manager_ctx));
      delete self;
    };
    auto* const versioned = new Managed{{1, 0}, nullptr, deleter, read_only, plain->dl_tensor};
    versioned->manager_ctx = plain.release();
    return versioned;
  } else {
    return plain.release();
  }
}

}  // namespace skel
