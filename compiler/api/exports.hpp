#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "compiler/graph/callee.hpp"
#include "skel/exports.hpp"

namespace skel::api {

/// Objects from `skelc --embed` hold these bytes, so the format is versioned.
std::vector<std::byte> save_callee(const graph::Callee& callee);

}  // namespace skel::api

/// Such an object calls this for each function as it is loaded. The bytes must last. They are read on first
/// use.
extern "C" void skel_embed_function(skel::detail::FunctionAddress function, const std::byte* callee,
                                    std::uint64_t size) noexcept;
