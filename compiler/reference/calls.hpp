#pragma once

#include <functional>
#include <span>

#include "compiler/graph/callee.hpp"

namespace skel::reference {

/// Calls a callee once. An argument is a value's bits or an array's address.
using NativeCall = std::function<void(std::span<const Bits> arguments, std::span<Bits> results)>;

/// A callee is machine code even here, but on its own, for one element and in precise mode. The just-in-time
/// stage supplies this. Needs the graph's lock.
NativeCall native_call(const graph::Callee& callee);

}  // namespace skel::reference
