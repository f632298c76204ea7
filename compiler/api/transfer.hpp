#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "compiler/graph/node.hpp"
#include "compiler/split/host.hpp"

// Gives host code the bytes of an array, through a staging copy only where the device's memory is not the
// host's.
namespace skel::api {

using split::Borrowing;

/// A stored array with these bytes.
Handle upload(ScalarType type, const Shape& shape, runtime::Device& device, std::span<const std::byte> values,
              Borrowing borrowing = Borrowing::No);

/// A stored array whose bytes `fill` writes.
Handle fill_from_host(std::string_view operation, ScalarType type, const Shape& shape,
                      runtime::Device& device, const std::function<void(std::span<std::byte>)>& fill);

/// Evaluates the node, waits, and shows its bytes to `use`.
void read_on_host(std::string_view operation, graph::Node& node,
                  const std::function<void(std::span<const std::byte>)>& use);

/// Calls `work`. If the device spans ranks, an error on any is thrown on all.
void together(runtime::Device& device, const std::function<void()>& work);

/// The form in which the just-in-time stage takes its roots.
std::vector<graph::Node*> nodes_of(std::span<const Handle> handles);

}  // namespace skel::api
