#include "compiler/reference/reduction.hpp"

#include "compiler/reference/arithmetic.hpp"
#include "compiler/reference/stream.hpp"

namespace skel::reference {
namespace {

using graph::Reducer;

/// A running result that is combined by halves, so that a float's error grows with the logarithm of the
/// count. It keeps a block of 2^k elements for each bit k of that count.
template <class T>
class PairwiseFold {
 public:
  explicit PairwiseFold(Reducer reducer) : reducer_(reducer) {}

  void add(T value) {
    if (reducer_ == Reducer::Sum) value = combine(reducer_, T{0}, value);
    for (std::uint64_t carries = count_++; (carries & 1) != 0; carries >>= 1)
      value = combine(reducer_, blocks_[--depth_].own, value);
    blocks_[depth_] = {value,
                       depth_ == 0 ? value : combine(reducer_, blocks_[depth_ - 1].with_earlier, value)};
    ++depth_;
  }
  Bits result() const { return to_bits(blocks_[depth_ - 1].with_earlier); }
  void reset() { count_ = depth_ = 0; }

 private:
  struct Block {
    T own;
    T with_earlier;
  };

  Reducer reducer_;
  std::array<Block, 64> blocks_{};
  std::uint64_t count_ = 0;
  std::size_t depth_ = 0;
};

/// The first position of the least value so far, or of the greatest.
template <class T>
class ExtremeFold {
 public:
  explicit ExtremeFold(Reducer reducer) : seeks_least_(reducer == Reducer::ArgMin) {}

  void add(T value) {
    if (count_ == 0 || displaces(value, best_, seeks_least_)) {
      best_ = value;
      position_ = count_;
    }
    ++count_;
  }
  Bits result() const { return to_bits(position_); }
  void reset() { count_ = 0; }

 private:
  bool seeks_least_;
  T best_{};
  std::int64_t position_ = 0;
  std::int64_t count_ = 0;
};

template <template <class> class Fold>
Contents fold_rows(Context& context, const graph::Node& node) {
  Contents result = Contents::allocate(node);
  Writer writer(result, node.reduced);
  Stream stream(context, node.operands[0], node.reduced);
  with_type(node.operands[0]->type, [&]<class T>(T) {
    Fold<T> fold(node.reducer);
    for (std::int64_t row = 0; row < stream.row_count(); ++row, fold.reset()) {
      bool is_spoiled = false;
      for (std::int64_t left = stream.row_length(); left > 0; --left) {
        const Element element = stream.next();
        fold.add(from_bits<T>(element.bits));
        is_spoiled |= element.is_spoiled;
        if (node.kind == graph::Kind::Scan || left == 1) writer.put({fold.result(), is_spoiled});
      }
    }
  });
  return result;
}

}  // namespace

Contents fold(Context& context, const graph::Node& node) {
  const bool gives_position = node.reducer == Reducer::ArgMin || node.reducer == Reducer::ArgMax;
  return gives_position ? fold_rows<ExtremeFold>(context, node) : fold_rows<PairwiseFold>(context, node);
}

}  // namespace skel::reference
