#include "runtime/support/origin.hpp"

#include <pthread.h>

namespace skel::runtime {
namespace {

/// Only a child changes this, while it has one thread.
constinit int forks = 0;
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] { ++forks; });

}  // namespace

Origin::Origin() : forks_(forks) {}

bool Origin::is_inherited() const { return forks != forks_; }

}  // namespace skel::runtime
