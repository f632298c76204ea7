#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <type_traits>

#include "call.h"

// `s(inputs..., extra...)` gives a new container, and `s(out(o), inputs..., extra...)` fills `o`. A call
// takes its inputs as they are then, though its work may wait until the result is read.
namespace skelcl {

template <class>
class Map;
template <class>
class Zip;
template <class>
class Reduce;
template <class>
class Scan;
template <class>
class MapOverlap;
template <class>
class AllPairs;

namespace detail {

/// nvcc loses bare braces around one pointer, so such a list needs its type.
using Stores = std::vector<Store*>;

/// Gives a skeleton's first form of call, from its second.
template <class Result, class Derived, class... Arguments>
Result into_new(const Derived& skeleton, const Arguments&... arguments) {
  Result result;
  skeleton(out(result), arguments...);
  return result;
}

template <class T>
inline constexpr Takes taken_by_map = std::is_same_v<T, Index>        ? Takes::Index
                                      : std::is_same_v<T, IndexPoint> ? Takes::IndexPoint
                                                                      : Takes::Elements;

/// A skeleton that tells its text and its function's name.
class OpenSkeleton : public Skeleton {
 public:
  const std::string& source() const { return text(); }
  const std::string& func() const { return name(); }

 protected:
  using Skeleton::Skeleton;
};

}  // namespace detail

template <class R, class T>
class Map<R(T)> : public detail::Skeleton {
 public:
  Map(const Source& code, const std::string& function_name = "func")
      : Skeleton(detail::signature_of<R, T>("Map", detail::taken_by_map<T>), code, function_name) {}

  template <template <class> class C, class... X>
  C<R> operator()(const C<T>& input, const X&... extras) const {
    return detail::into_new<C<R>>(*this, input, extras...);
  }
  template <template <class> class C, class... X>
  C<R>& operator()(Out<C<R>> output, const C<T>& input, const X&... extras) const {
    detail::run_map(*this, detail::Stores{&input.store()}, &output.container().store(),
                    detail::extras_of(extras...));
    return output.container();
  }
};

template <class T>
class Map<void(T)> : public detail::Skeleton {
 public:
  Map(const Source& code, const std::string& function_name = "func")
      : Skeleton(detail::signature_of<void, T>("Map", detail::taken_by_map<T>), code, function_name) {}

  template <template <class> class C, class... X>
  void operator()(const C<T>& input, const X&... extras) const {
    detail::run_map(*this, detail::Stores{&input.store()}, nullptr, detail::extras_of(extras...));
  }
};

template <class R, class A, class B>
class Zip<R(A, B)> : public detail::OpenSkeleton {
 public:
  Zip(const Source& code, const std::string& function_name = "func")
      : OpenSkeleton(detail::signature_of<R, A, B>("Zip"), code, function_name) {}

  template <template <class> class C, class... X>
  C<R> operator()(const C<A>& left, const C<B>& right, const X&... extras) const {
    return detail::into_new<C<R>>(*this, left, right, extras...);
  }
  template <template <class> class C, class... X>
  C<R>& operator()(Out<C<R>> output, const C<A>& left, const C<B>& right, const X&... extras) const {
    detail::run_map(*this, {&left.store(), &right.store()}, &output.container().store(),
                    detail::extras_of(extras...));
    return output.container();
  }
};

template <class A, class B>
class Zip<void(A, B)> : public detail::OpenSkeleton {
 public:
  Zip(const Source& code, const std::string& function_name = "func")
      : OpenSkeleton(detail::signature_of<void, A, B>("Zip"), code, function_name) {}

  template <template <class> class C, class... X>
  void operator()(const C<A>& left, const C<B>& right, const X&... extras) const {
    detail::run_map(*this, {&left.store(), &right.store()}, nullptr, detail::extras_of(extras...));
  }
};

/// The function is associative and commutative. `identity` is the result for no elements, and enters no
/// other.
template <class T>
class Reduce<T(T)> : public detail::OpenSkeleton {
 public:
  Reduce(const Source& code, const std::string& identity = "0", const std::string& function_name = "func")
      : OpenSkeleton(detail::signature_of<T, T, T>("Reduce"), code, function_name), identity_(identity) {}

  const std::string& id() const { return identity_; }

  template <class... X>
  Vector<T> operator()(const Vector<T>& input, const X&... extras) const {
    return detail::into_new<Vector<T>>(*this, input, extras...);
  }
  template <class... X>
  Vector<T>& operator()(Out<Vector<T>> output, const Vector<T>& input, const X&... extras) const {
    detail::run_reduce(*this, identity_, input.store(), output.container().store(),
                       detail::extras_of(extras...));
    return output.container();
  }

 private:
  std::string identity_;
};

/// Exclusive. The function is associative, and `identity` is an OpenCL C expression.
template <class T>
class Scan<T(T)> : public detail::Skeleton {
 public:
  Scan(const Source& code, const std::string& identity = "0", const std::string& function_name = "func")
      : Skeleton(detail::signature_of<T, T, T>("Scan"), code, function_name), identity_(identity) {
    detail::check_identity(*this, identity_);
  }

  template <class... X>
  Vector<T> operator()(const Vector<T>& input, const X&... extras) const {
    return detail::into_new<Vector<T>>(*this, input, extras...);
  }
  template <class... X>
  Vector<T>& operator()(Out<Vector<T>> output, const Vector<T>& input, const X&... extras) const {
    detail::run_scan(*this, identity_, input.store(), output.container().store(),
                     detail::extras_of(extras...));
    return output.container();
  }

 private:
  std::string identity_;
};

/// For a matrix the function takes an `input_matrix_t`, and for a vector a pointer to the centre element.
template <class R, class T>
class MapOverlap<R(T)> : public detail::Skeleton {
 public:
  MapOverlap(const Source& code, unsigned range = 1, detail::Padding padding = detail::Padding::NEAREST,
             T neutral = T(), const std::string& function_name = "func")
      : Skeleton(detail::signature_of<R, T>("MapOverlap", detail::Takes::Window), code, function_name),
        range_(range),
        padding_(padding),
        neutral_(neutral) {}

  template <template <class> class C, class... X>
  C<R> operator()(const C<T>& input, const X&... extras) const {
    return detail::into_new<C<R>>(*this, input, extras...);
  }
  template <template <class> class C, class... X>
  C<R>& operator()(Out<C<R>> output, const C<T>& input, const X&... extras) const {
    detail::run_map_overlap(*this, {range_, padding_, reinterpret_cast<const std::byte*>(&neutral_)},
                            input.store(), output.container().store(), detail::extras_of(extras...));
    return output.container();
  }

 private:
  unsigned range_;
  detail::Padding padding_;
  T neutral_;
};

template <class R, class A, class B>
class AllPairs<R(A, B)> : public detail::Skeleton {
 public:
  /// Each result starts at the identity of `reduce`, and takes the pairs in order.
  AllPairs(const Reduce<R(R)>& reduce, const Zip<R(A, B)>& zip) : Skeleton(zip), reduce_(reduce) {
    detail::check_identity(reduce, reduce.id());
  }
  /// The function takes an `lmatrix_t*`, an `rmatrix_t*` and their common extent.
  AllPairs(const std::string& code, const std::string& function_name = "func")
      : Skeleton(detail::signature_of<R, A, B>("AllPairs", detail::Takes::RowAndColumn), code,
                 function_name) {}

  template <class... X>
  Matrix<R> operator()(const Matrix<A>& left, const Matrix<B>& right, const X&... extras) const {
    return detail::into_new<Matrix<R>>(*this, left, right, extras...);
  }
  template <class... X>
  Matrix<R>& operator()(Out<Matrix<R>> output, const Matrix<A>& left, const Matrix<B>& right,
                        const X&... extras) const {
    if (reduce_)
      detail::run_all_pairs(*reduce_, reduce_->id(), *this, left.store(), right.store(),
                            output.container().store(), detail::extras_of(extras...));
    else
      detail::run_all_pairs(*this, left.store(), right.store(), output.container().store(),
                            detail::extras_of(extras...));
    return output.container();
  }

 private:
  std::optional<Reduce<R(R)>> reduce_;
};

}  // namespace skelcl
