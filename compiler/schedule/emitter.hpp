#pragma once

#include <functional>
#include <map>
#include <vector>

#include "compiler/ir/builder.hpp"
#include "compiler/schedule/schedule.hpp"

namespace skel::schedule {

using ir::Value;

inline ScalarType unsigned_like(ScalarType type) { return scalar_type(TypeClass::Unsigned, size_of(type)); }

/// The value of a real type whose bits are the low ones of an unsigned `word`.
inline Value from_word(ScalarType type, Value word) {
  return type == ScalarType::Bool ? convert(type, word) : bit_cast(type, convert(unsigned_like(type), word));
}

/// Writes one launch. It turns index expressions into instructions, leaving all that is uniform in them to
/// the host as arguments, so that the code depends on no extent.
class Emitter : public ir::Builder {
 public:
  Emitter(const Context& context, int group_size);

  const Context& context() const { return context_; }
  ScalarType index_type() const { return index_type_; }
  int group_size() const { return group_size_; }

  /// A variable that stands for an index value.
  Expr bind(Value value);
  /// The same for an integer of any type.
  Expr as_index(Value number) { return bind(convert(index_type_, number)); }
  Expr group() const { return group_; }
  Expr lane() const { return lane_; }

  Value lower(Expr expr);
  /// The value of `type` whose bits a uniform expression gives.
  Value scalar(ScalarType type, Expr bits);
  Value below(Expr a, Expr b) { return lower(a) < lower(b); }
  /// Whether 0 <= position < limit, for a limit that is not negative.
  Value within(Expr position, Expr limit);
  Expr lesser(Expr a, Expr b) { return bind(min(lower(a), lower(b))); }
  void count(Expr begin, Expr end, Expr step, const std::function<void(Expr)>& body);

  ir::MemoryId buffer(BufferName name, ir::Space space, ScalarType type);
  ir::MemoryId input(NodeId array) { return buffer(array, ir::Space::Input, context_.program[array].type); }
  ir::MemoryId output(NodeId array) { return buffer(array, ir::Space::Output, context_.program[array].type); }
  ir::MemoryId shared(ScalarType type, std::int64_t length) {
    return declare({ir::Space::Shared, type, length});
  }

  /// Shared memory with an element for each lane, which all who ask for that type and `number` use in turn.
  ir::MemoryId lane_slots(ScalarType type, std::size_t number);

  /// An index with its constant term apart, so that neighbouring accesses share an address register.
  struct Address {
    Value index;
    std::int64_t offset;
  };
  Address address(Expr index) { return {lower({index.sum(), 0}), index.constant_term()}; }
  Value read(ir::MemoryId memory, Expr index);
  void write(ir::MemoryId memory, Expr index, Value value, ir::Hint hint = ir::Hint::None);

  Launch launch(Expr groups);

 private:
  Value argument(ScalarType type, Expr uniform);
  Value lower(const symbolic::Atom& atom);
  Value divide(Value dividend, Expr divisor);
  Value remainder(Value dividend, Expr divisor) {
    return dividend - divide(dividend, divisor) * lower(divisor);
  }

  const Context& context_;
  int group_size_;
  ScalarType index_type_;
  std::vector<Value> variables_;
  Expr group_;
  Expr lane_;
  std::map<const symbolic::Atom*, Value> atoms_;
  std::map<std::pair<ScalarType, std::size_t>, ir::MemoryId> lane_slots_;
  std::vector<BufferName> buffers_;
  std::vector<ir::MemoryId> buffer_memories_;
  std::vector<Expr> values_;
};

}  // namespace skel::schedule
