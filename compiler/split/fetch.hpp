#pragma once

#include <vector>

#include "compiler/split/members.hpp"
#include "compiler/split/regions.hpp"

namespace skel::split {

/// Brings members the boxes of stored arrays that they lack. Every rank asks for every member's, in one
/// order, so that all list the same copies.
class Fetcher {
 public:
  explicit Fetcher(Members& members) : members_(&members) {}

  /// A region that contains the box, once `finish` is over. Its node is null on another rank's member.
  Region fetch(const Step& array, std::size_t member, const Box& box);
  void finish();

 private:
  class Request;

  Members* members_;
  std::vector<runtime::MemberCopy> copies_;
};

}  // namespace skel::split
