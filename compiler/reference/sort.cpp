#include "compiler/reference/sort.hpp"

#include <algorithm>

#include "compiler/reference/arithmetic.hpp"
#include "compiler/reference/stream.hpp"

namespace skel::reference {
namespace {

struct Entry {
  Bits value;
  std::int64_t position;
};

template <class T>
bool sorts_before(const Entry& left, const Entry& right) {
  const T a = from_bits<T>(left.value);
  const T b = from_bits<T>(right.value);
  if (a == b || (is_nan(a) && is_nan(b))) return left.position < right.position;
  return a < b || is_nan(b);
}

}  // namespace

Contents sort(Context& context, const graph::Node& node) {
  Contents result = Contents::allocate(node);
  Writer writer(result, node.reduced);
  Stream stream(context, node.operands[0], node.reduced);
  const auto is_before = with_type(node.operands[0]->type, []<class T>(T) { return &sorts_before<T>; });
  std::vector<Entry> entries(stream.row_length());
  for (std::int64_t row = 0; row < stream.row_count(); ++row) {
    bool is_spoiled = false;
    for (std::int64_t position = 0; position < stream.row_length(); ++position) {
      const Element element = stream.next();
      entries[position] = {static_cast<Bits>(element.bits), position};
      is_spoiled |= element.is_spoiled;
    }
    std::ranges::sort(entries, is_before);
    for (const Entry& entry : entries)
      writer.put(
          {node.reducer == graph::Reducer::ArgMin ? to_bits(entry.position) : entry.value, is_spoiled});
  }
  return result;
}

}  // namespace skel::reference
