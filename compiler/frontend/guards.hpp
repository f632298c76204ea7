#pragma once

#include <cstdint>

namespace llvm {
class Function;
}

namespace skel::frontend {

/// What a float becomes that its integer type cannot hold.
enum class OutOfRange : std::uint8_t { AnyValue, Saturated };

/// Gives a meaning to what LLVM leaves undefined, before any pass can exploit it. Integer division is as in
/// the array language: `x / 0` is 0, `x % 0` is `x`, and the lowest number over -1 is itself.
void guard_arithmetic(llvm::Function& function, OutOfRange out_of_range);

}  // namespace skel::frontend
