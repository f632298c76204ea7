#pragma once

#include <cmath>
#include <cstdint>
#include <skel/skel.hpp>
#include <string>
#include <tuple>
#include <vector>

#include "test/random/results.hpp"
#include "test/random/venue.hpp"

// What the listing of a random program needs beside skel's public interface.
namespace skel::test {

struct Expectation {
  /// Of what `reference` gave when the listing was made.
  std::uint32_t digest = 0;
  /// Whether it may throw `IndexError` where the reference's does not.
  bool may_throw = false;
  /// What its error is relative to, unless its bits must match.
  double magnitude = 0;
};

/// One run of a listing: its inputs, and the arrays that it reads.
class Replay {
 public:
  template <Element T>
  Array<T> data(const Shape& shape, std::uint64_t seed, Transfer transfer = Transfer::Copied) {
    return detail::wrap<T>(inputs_.make(detail::scalar_type_of<T>, shape, seed, transfer));
  }
  void read(const char* name, const detail::Argument& x, Expectation expectation = {}) {
    reads_.push_back({name, x.handle(), expectation});
  }

  using Run = void (*)(Replay&);
  /// Prints what differs from `reference`.
  static bool agrees(Run run, Setting setting);

 private:
  struct Read {
    const char* name;
    detail::Handle array;
    Expectation expectation;
  };

  std::vector<Result> results() const;

  Inputs inputs_;
  std::vector<Read> reads_;
};

bool agrees_with_reference(const std::string& device, Setting setting,
                           std::initializer_list<Replay::Run> runs);

template <class... X>
void release(X&... arrays) {
  ((arrays = X()), ...);
}

/// Inside a function: the element of `x` at this position, as if `x` were one more argument of `map`.
template <class T>
Val<T> each(const Array<T>& x) {
  return detail::traced<T>("each", detail::Argument(x).handle());
}

/// The one scalar operation that has no public name.
template <class A, class B, class C>
auto philox(const A& low, const B& high, const C& key) {
  return detail::elementwise<detail::Op::Philox>("philox", low, high, key);
}

}  // namespace skel::test
