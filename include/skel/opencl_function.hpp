#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "skel/skeletons.hpp"

namespace skel {

namespace graph {
struct Callee;
}

namespace detail {

/// A parameter or a result in the signature of an `opencl_function`.
struct DeclaredType {
  std::span<const ScalarType> parts;
  bool is_pointer = false;
};

namespace untyped {

const graph::Callee& opencl_function(std::string_view text, std::string_view name, DeclaredType result,
                                     std::span<const DeclaredType> parameters);
std::vector<Handle> call(const graph::Callee& callee, std::vector<Handle> arguments);
std::vector<Handle> call(const graph::Callee& callee, const Neighbourhood& around);

}  // namespace untyped

inline constexpr const char* opencl_function_name = "opencl_function";

/// How a type of the signature appears in a skeleton's function.
template <class X>
struct Declared;

template <BuiltIn T>
struct Declared<T> {
  using Traced = Val<T>;
  static constexpr ScalarType parts[] = {scalar_type_of<T>};
  static constexpr DeclaredType type{parts};

  static void append(std::vector<Handle>& nodes, const Traced& x) {
    nodes.push_back(value_of<T>(opencl_function_name, x));
  }
  static Traced from(std::span<const Handle> nodes) { return traced<T>(opencl_function_name, nodes.front()); }
};

template <BuiltIn... T>
struct Declared<std::tuple<T...>> {
  using Traced = std::tuple<Val<T>...>;
  static constexpr ScalarType parts[] = {scalar_type_of<T>...};
  static constexpr DeclaredType type{parts};

  static void append(std::vector<Handle>& nodes, const Traced& x) {
    for (const Handle& node : values_of<T...>(opencl_function_name, x)) nodes.push_back(node);
  }
  static Traced from(std::span<const Handle> nodes) {
    auto next = nodes.begin();
    return Traced{traced<T>(opencl_function_name, *next++)...};
  }
};

template <BuiltIn T>
struct Declared<const T*> {
  using Traced = Array<T>;
  static constexpr DeclaredType type{Declared<T>::parts, /*is_pointer=*/true};

  static void append(std::vector<Handle>& nodes, const Traced& x) { nodes.push_back(Argument(x).handle()); }
};

template <class X>
concept DeclaredParameter = requires { typename Declared<X>::Traced; };
template <class X>
concept DeclaredResult = requires { &Declared<X>::from; };

}  // namespace detail

/// What `opencl_function` gives. Copies are cheap, and any thread may use one.
template <class Signature>
class OpenClFunction {
  static_assert(
      detail::never<Signature>,
      "skel: an opencl_function's signature is R(A...), of built-in element types and std::tuples of them; "
      "a parameter may also be a pointer to const elements.");
};

template <detail::DeclaredResult R, detail::DeclaredParameter... A>
class OpenClFunction<R(A...)> {
 public:
  explicit OpenClFunction(std::string_view text, std::string_view name = "func")
      : callee_(&detail::untyped::opencl_function(
            text, name, detail::Declared<R>::type,
            std::vector<detail::DeclaredType>{detail::Declared<A>::type...})) {}

  /// For a skeleton, or inside a skeleton's function. It takes a `Val` or a host scalar for a number, a tuple
  /// of those for a tuple, and an array for a pointer. That array is evaluated now.
  auto operator()(const typename detail::Declared<A>::Traced&... arguments) const {
    std::vector<detail::Handle> nodes;
    (detail::Declared<A>::append(nodes, arguments), ...);
    return detail::Declared<R>::from(detail::untyped::call(*callee_, std::move(nodes)));
  }

  /// For `stencil`: the parameters are the window's elements, in row-major order.
  template <Element T>
  auto operator()(const Window<T>& window) const {
    detail::untyped::check_reach("stencil", window.origin_);
    return detail::Declared<R>::from(detail::untyped::call(*callee_, window.around_));
  }

 private:
  const graph::Callee* callee_;
};

/// The function `name` of some OpenCL C text, for any skeleton on any device. It is inlined, and fuses as a
/// lambda does. A `std::tuple` in the signature stands for a struct or a vector with those numbers, and
/// `const T*` for `__global const T*`.
///
/// Throws `CompileError` if the text does not build, has other types, or has side effects.
template <class Signature>
OpenClFunction<Signature> opencl_function(std::string_view text, std::string_view name = "func") {
  return OpenClFunction<Signature>(text, name);
}

}  // namespace skel
