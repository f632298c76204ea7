#pragma once

#include <memory>

#include "runtime/interop/drivers.hpp"

// Keeps memory that two libraries use for as long as either has work queued on it.
namespace skel::runtime {

/// Holds `owner` while the result lives, and then until the work that the device had queued by then is over.
/// It does not wait for that: `release_owners` lets go of those that are ready.
std::shared_ptr<void> outlast_queued_work(Device& device, std::shared_ptr<void> owner);

void release_owners() noexcept;

/// An owner's destructor is the user's code, which may call skel or take locks of its own. So a thread that
/// may free buffers under a lock has one of these, and releases no owner until that ends.
class OwnersKept {
 public:
  OwnersKept();
  ~OwnersKept();
  OwnersKept(const OwnersKept&) = delete;
  OwnersKept& operator=(const OwnersKept&) = delete;
};

/// Readies the buffer for the caller's stream, and keeps it while the result lives. Afterwards the device
/// does not reuse it until the work then on that stream is over.
std::shared_ptr<void> lend_out(Device& device, const Buffer& buffer, const CallersStream& stream);

}  // namespace skel::runtime
