#pragma once

#include "runtime/ipc/socket.hpp"
#include "runtime/placement/engine.hpp"

namespace skel::tools {

/// Places the tasks of the processes that call, until `stop` can be read. One that dies or talks nonsense is
/// dropped with all that it held. If `is_verbose`, each decision is printed.
void serve(runtime::placement::Engine& engine, const runtime::ipc::Listener& listener,
           const runtime::ipc::Descriptor& stop, bool is_verbose);

}  // namespace skel::tools
