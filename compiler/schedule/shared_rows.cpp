#include "compiler/schedule/shared_rows.hpp"

#include "compiler/schedule/mailboxes.hpp"

namespace skel::schedule {
namespace {

/// About a millisecond of asking, where an answer usually takes a few microseconds.
constexpr int patience = 2048;

}  // namespace

SharedRows::SharedRows(Emitter& emitter, Schedule& schedule, const Team& team, Expr splits, Expr groups)
    : emitter_(emitter),
      schedule_(schedule),
      team_(team),
      splits_(splits),
      groups_(groups),
      tile_(emitter.bind(emitter.lower(emitter.group() / splits))),
      has_given_up_(emitter.shared(ScalarType::I32, 1)) {
  emitter.when(emitter.below(emitter.lane(), 1),
               [&] { emitter.write(has_given_up_, 0, emitter.constant(ScalarType::I32, 0)); });
  emitter.barrier();
}

Tuple SharedRows::combine(const Monoid& monoid, const Tuple& own, const PartOf& compute) const {
  const int teams = emitter_.group_size() / team_.size();
  const Mailboxes mailboxes(emitter_, schedule_, own, groups_ * teams);
  const auto place = [&](Expr split, Expr team) { return (tile_ * splits_ + split) * teams + team; };
  const Tuple part = team_.combine(monoid, {own}).front();
  emitter_.when(emitter_.below(team_.member(), 1),
                [&] { mailboxes.post(place(split(), team_.number()), part); });

  const auto receive = [&](Expr from) {
    const TupleArray contents = TupleArray::variable(emitter_, monoid.identity());
    const ir::Variable tries(emitter_.constant(ScalarType::I32, 0));
    const auto must_wait = [&] {
      const Mailboxes::Letter letter = mailboxes.peek(from);
      contents.set(letter.contents);
      return ~letter.has_arrived & (tries.get() < patience);
    };
    emitter_.loop(must_wait, [&] { tries.set(tries.get() + 1); });
    emitter_.when(tries.get() >= patience, [&] {
      emitter_.atomic(ir::Opcode::AtomicMax, has_given_up_, tries.get().like(0), tries.get());
    });
    return contents.get();
  };
  if (teams > 1) {
    // One lane waits for each split, since so many questions would slow the loads that they are waiting for.
    emitter_.count(emitter_.lane(), splits_, emitter_.group_size(),
                   [&](Expr split) { receive(place(split, teams - 1)); });
    emitter_.barrier();
  }
  const TupleArray gathered = TupleArray::variable(emitter_, monoid.identity());
  const auto gather = [&](const Tuple& more) { gathered.set(monoid.combine(gathered.get(), more)); };
  emitter_.count(team_.member(), splits_, team_.size(),
                 [&](Expr split) { gather(receive(place(split, team_.number()))); });
  emitter_.barrier();

  const auto compute_all = [&] {
    gathered.set(monoid.identity());
    emitter_.count(0, splits_, 1, [&](Expr split) {
      const Tuple again = team_.combine(monoid, {compute(split)}).front();
      emitter_.when(equal(emitter_.lower(split % team_.size()), emitter_.lower(team_.member())),
                    [&] { gather(again); });
    });
  };
  emitter_.when(not_equal(emitter_.read(has_given_up_, 0), 0), compute_all, ir::Hint::Unlikely);
  return team_.combine(monoid, {gathered.get()}).front();
}

}  // namespace skel::schedule
