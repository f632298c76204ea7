#pragma once

#include <cstddef>
#include <type_traits>

#include "skel/detail/scalar_type.hpp"
#include "skel/error.hpp"

// Names that every stage shares. Functions on these types are found through their arguments.
namespace skel::vocabulary {

using detail::Bits;
using detail::from_bits;
using detail::scalar_type_of;
using detail::ScalarType;
using detail::to_bits;
using detail::TypeClass;

/// The position that a strong id stands for.
template <class Id>
  requires std::is_enum_v<Id>
constexpr std::size_t index_of(Id id) {
  return static_cast<std::size_t>(id);
}

/// Appends to a vector that `Id` indexes, and returns the new element's id.
template <class Id, class Vector>
Id append(Vector& elements, typename Vector::value_type element) {
  elements.push_back(std::move(element));
  return static_cast<Id>(elements.size() - 1);
}

}  // namespace skel::vocabulary

namespace skel {
using namespace vocabulary;
}
