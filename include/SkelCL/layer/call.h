#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "arguments.h"
#include "index.h"
#include "source.h"

// The library's side of the skeletons. Element types are values here.
namespace skelcl::detail {

struct ValueArgument {
  const ElementType* type;
  const std::byte* bytes;
};

struct ContainerArgument {
  Store* store;
  bool is_out;
};

/// An additional argument. It refers to the caller's object.
using Extra = std::variant<ValueArgument, ContainerArgument, Local, const Sizes*>;
using Extras = std::vector<Extra>;

template <class X>
struct Passed {
  static_assert(
      std::is_trivially_destructible_v<X> && !std::is_pointer_v<X> && !std::is_array_v<X>,
      "skelcl: an additional argument is a number, a plain struct, a container, out(), local() or sizes().");

  static Extra as_extra(const X& value) {
    const auto* bytes = reinterpret_cast<const std::byte*>(std::addressof(value));
    if constexpr (std::is_enum_v<X>)
      return ValueArgument{&element_type<std::underlying_type_t<X>>(), bytes};
    else
      return ValueArgument{&element_type<std::conditional_t<std::is_same_v<X, Index>, std::size_t, X>>(),
                           bytes};
  }
};
template <class T>
struct Passed<Vector<T>> {
  static Extra as_extra(const Container<Vector, T>& vector) {
    return ContainerArgument{&vector.store(), false};
  }
};
template <class T>
struct Passed<Matrix<T>> {
  static Extra as_extra(const Container<Matrix, T>& matrix) {
    return ContainerArgument{&matrix.store(), false};
  }
};
template <class C>
struct Passed<Out<C>> {
  static Extra as_extra(const Out<C>& written) {
    return ContainerArgument{&written.container().store(), true};
  }
};
template <>
struct Passed<Local> {
  static Extra as_extra(const Local& memory) { return memory; }
};
template <>
struct Passed<Sizes> {
  static Extra as_extra(const Sizes& sizes) { return &sizes; }
};

template <class... X>
Extras extras_of(const X&... arguments) {
  return {Passed<X>::as_extra(arguments)...};
}

/// What a user function takes before its additional arguments.
enum class Takes { Elements, Index, IndexPoint, Window, RowAndColumn };

struct Signature {
  const char* skeleton;
  Takes takes;
  std::vector<const ElementType*> inputs;
  /// Null for `void`.
  const ElementType* result;
};

template <class R, class... A>
Signature signature_of(const char* skeleton, Takes takes = Takes::Elements) {
  if constexpr (std::is_void_v<R>)
    return {skeleton, takes, {&element_type<A>()...}, nullptr};
  else
    return {skeleton, takes, {&element_type<A>()...}, &element_type<R>()};
}

class UserFunction;

/// A compiled user function. Copies share it.
class Skeleton {
 public:
  std::size_t workGroupSize() const { return group_size_; }
  /// Throws for zero. A device that cannot run groups so large takes its largest.
  void setWorkGroupSize(std::size_t size);

  /// For the library.
  const UserFunction& function() const { return *function_; }

 protected:
  /// Throws if the text does not build, or if its function does not fit the signature.
  Skeleton(Signature signature, const std::string& text, const std::string& name);

  const std::string& text() const;
  const std::string& name() const;

 private:
  std::shared_ptr<const UserFunction> function_;
  std::size_t group_size_ = 256;
};

/// Throws unless the expression, after the skeleton's text, can initialise one of its results.
void check_identity(const Skeleton& skeleton, const std::string& identity);

/// What `MapOverlap` reads around an element.
struct Surroundings {
  unsigned range;
  Padding padding;
  const std::byte* neutral;
};

/// `output` is null if the function returns `void`.
void run_map(const Skeleton& skeleton, const std::vector<Store*>& inputs, Store* output,
             const Extras& extras);
void run_reduce(const Skeleton& skeleton, const std::string& identity, Store& input, Store& output,
                const Extras& extras);
void run_scan(const Skeleton& skeleton, const std::string& identity, Store& input, Store& output,
              const Extras& extras);
void run_map_overlap(const Skeleton& skeleton, const Surroundings& around, Store& input, Store& output,
                     const Extras& extras);
void run_all_pairs(const Skeleton& reduce, const std::string& identity, const Skeleton& zip, Store& left,
                   Store& right, Store& output, const Extras& extras);
void run_all_pairs(const Skeleton& skeleton, Store& left, Store& right, Store& output, const Extras& extras);

}  // namespace skelcl::detail
