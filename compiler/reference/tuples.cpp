#include "compiler/reference/tuples.hpp"

#include <algorithm>

#include "compiler/reference/siblings.hpp"
#include "compiler/reference/stream.hpp"

namespace skel::reference {
namespace {

/// Whole rows of tuples, combined in place. The order is that of Brent and Kung's parallel prefix circuit, so
/// a float's error grows with the logarithm of the length, and the combiner runs on many tuples at a time.
class TupleRows {
 public:
  TupleRows(Context& context, const graph::Node& node)
      : context_(context),
        width_(node.operands.size() / 3),
        combined_(std::span(node.operands).last(width_)),
        body_(context.outline.body(combined_, node.scope)),
        identity_(Batch(context, {.count = 1}).columns(std::span(node.operands).subspan(width_, width_))),
        parts_(width_) {}

  void load(std::span<Stream> streams, std::int64_t rows) {
    rows_ = rows;
    length_ = streams.front().row_length();
    for (std::size_t k = 0; k < width_; ++k) {
      parts_[k].resize(rows_ * length_);
      for (Element& element : parts_[k]) element = streams[k].next();
    }
  }

  /// Leaves each row's result at its end.
  void reduce() {
    for (std::int64_t distance = 1; distance < length_; distance *= 2) {
      const std::int64_t first = distance + (length_ - 1 - distance) % (2 * distance);
      combine_every(2 * distance, first, distance);
    }
    combine_every(length_, length_ - 1, from_identity);
  }

  /// Takes each row's elements in turn, which is also a sequential reduction.
  void scan_in_order() {
    for (std::int64_t position = 0; position < length_; ++position)
      combine_every(length_, position, position == 0 ? from_identity : 1);
  }

  void scan() {
    combine_every(length_, 0, from_identity);
    std::int64_t distance = 1;
    for (; distance < length_; distance *= 2) combine_every(2 * distance, 2 * distance - 1, distance);
    for (; distance > 0; distance /= 2) combine_every(2 * distance, 3 * distance - 1, distance);
  }

  const Column& part(std::size_t k) const { return parts_[k]; }

 private:
  static constexpr std::int64_t from_identity = 0;

  /// In each row, combines the tuples at `first`, `first + period` and so on with those `distance` earlier.
  void combine_every(std::int64_t period, std::int64_t first, std::int64_t distance) {
    std::vector<std::int64_t> places;
    for (std::int64_t row = 0; row < rows_; ++row)
      for (std::int64_t position = first; position < length_; position += period) {
        places.push_back(row * length_ + position);
        if (std::ssize(places) < batch_size) continue;
        combine_at(places, distance);
        places.clear();
      }
    if (!places.empty()) combine_at(places, distance);
  }

  void combine_at(std::span<const std::int64_t> places, std::int64_t distance) {
    std::vector<Column> arguments(2 * width_, Column(places.size()));
    for (std::size_t k = 0; k < width_; ++k)
      for (std::size_t i = 0; i < places.size(); ++i) {
        arguments[2 * k][i] = distance == from_identity ? identity_[k][0] : parts_[k][places[i] - distance];
        arguments[2 * k + 1][i] = parts_[k][places[i]];
      }
    Batch batch(context_, {.count = places.size()});
    batch.compute(body_, arguments);
    const std::vector<Column> results = batch.columns(combined_);
    for (std::size_t i = 0; i < places.size(); ++i) {
      const auto spoils = [&](const Column& column) { return column[i].is_spoiled; };
      const bool is_spoiled = std::ranges::any_of(arguments, spoils) || std::ranges::any_of(results, spoils);
      for (std::size_t k = 0; k < width_; ++k) parts_[k][places[i]] = {results[k][i].bits, is_spoiled};
    }
  }

  Context& context_;
  std::size_t width_;
  std::span<const Handle> combined_;
  NodeList body_;
  std::vector<Column> identity_;
  /// Element k of every tuple, row after row.
  std::vector<Column> parts_;
  std::int64_t rows_ = 0;
  std::int64_t length_ = 0;
};

}  // namespace

std::vector<Contents> fold_tuples(Context& context, const graph::Node& node) {
  std::vector<Stream> streams;
  for (const Handle& operand : std::span(node.operands).first(node.operands.size() / 3))
    streams.emplace_back(context, operand, node.reduced);
  Siblings siblings(context.outline, node, node.reduced);

  const bool is_scan = node.kind == graph::Kind::Scan;
  const std::int64_t length = streams.front().row_length();
  const std::int64_t rows_at_once = std::max<std::int64_t>(1, 16 * batch_size / length);
  const std::int64_t period = is_scan ? 1 : length;
  TupleRows rows(context, node);
  for (std::int64_t left = streams.front().row_count(); left > 0; left -= rows_at_once) {
    rows.load(streams, std::min(left, rows_at_once));
    is_scan ? rows.scan() : node.is_sequential ? rows.scan_in_order() : rows.reduce();
    for (auto& [sibling, writer] : siblings) {
      const Column& part = rows.part(sibling->component);
      for (std::int64_t i = period - 1; i < std::ssize(part); i += period) writer.put(part[i]);
    }
  }
  return siblings.finish();
}

}  // namespace skel::reference
