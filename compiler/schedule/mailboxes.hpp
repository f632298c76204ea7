#pragma once

#include "compiler/schedule/monoid.hpp"

namespace skel::schedule {

/// Reserves zeroed 64-bit words in the schedule's one scratch buffer, which a single step clears.
struct ZeroedWords {
  ZeroedWords(Emitter& emitter, Schedule& schedule, Expr count);

  ir::MemoryId memory;
  Expr first;
};

/// Numbered places where a group leaves a tuple for groups that are running beside it.
///
/// Each 32 bits of the tuple share a 64-bit word with a mark of their arrival, so neither side needs a fence.
/// A place may be written twice only with the same tuple.
class Mailboxes {
 public:
  /// Makes room for `count` tuples like `example`, after those that `schedule` already has.
  Mailboxes(Emitter& emitter, Schedule& schedule, const Tuple& example, Expr count);

  struct Letter {
    Value has_arrived;
    Tuple contents;
  };

  void post(Expr place, const Tuple& tuple) const;
  Letter peek(Expr place) const;

 private:
  Emitter& emitter_;
  std::vector<ScalarType> types_;
  int words_each_;
  ZeroedWords words_;
};

}  // namespace skel::schedule
