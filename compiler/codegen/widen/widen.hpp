#pragma once

#include <cstdint>
#include <string_view>

namespace llvm {
class Function;
class TargetTransformInfo;
}  // namespace llvm

namespace skel::codegen {

/// `declare i32 @skel.lane.i32()` and `.i64`: the lane's number, and the source of all that varies.
inline constexpr std::string_view lane_function_prefix = "skel.lane.";
/// `declare T @skel.shuffle_xor.T(T value, i32 constant)`: `value` in lane `lane ^ constant`.
/// `shuffle_up` and `shuffle_down` read `lane - constant` and `lane + constant`, or else the lane's own
/// value. `shuffle_from` reads the lane that its second operand gives, modulo the lane count; that may vary.
inline constexpr std::string_view shuffle_function_prefix = "skel.shuffle_";
/// `declare i1 @skel.any(i1)`: whether the operand holds in any active lane.
inline constexpr std::string_view any_function = "skel.any";
/// Marks the extension of an `i32` whose result matters only where the operand's magnitude is at most
/// `largest_small_index`. Lanes that are consecutive then stay so, even if inactive ones wrap.
inline constexpr std::string_view small_index_metadata = "skel.small_index";
inline constexpr std::int64_t largest_small_index = (std::int64_t{1} << 31) - (1 << 21);
/// Marks an `alloca` that all lanes share. Any other is private to each lane.
inline constexpr std::string_view shared_metadata = "skel.shared";

/// Rewrites a `void` function that describes one lane so that one call runs `lanes` of them in lockstep, in
/// vector registers. `lanes` is a power of two up to 64, and arguments are the same in every lane.
///
/// LLVM's vectorisers give up on loops whose trip count depends on the data, and may decline anything
/// else. This never declines: it tracks which values are uniform or consecutive across lanes, and turns
/// branches and loops that diverge into masks.
///
/// Instructions with uniform operands, vector ones included, run once if any lane reaches them; atomic
/// read-modify-writes run once for each such lane. Of lanes that store to one address, the last wins. A
/// `!nontemporal` store that all lanes make to consecutive addresses promises that the first is aligned to
/// their total size or to 64 bytes, whichever is less.
///
/// It takes vectors, aggregates and copies of memory too, but does better after `prepare_for_widening`.
void widen(llvm::Function& function, unsigned lanes);

/// Rewrites what `widen` emits and `target` lacks: masked accesses and gathers, which LLVM would expand to
/// a branch for each lane; integer division; and masks that live across blocks, which it would pack or take
/// apart.
///
/// Run it last before instruction selection, because LLVM's optimisers undo it.
void legalize_vectors(llvm::Function& function, const llvm::TargetTransformInfo& target);

}  // namespace skel::codegen
