#include <cstdlib>

namespace skel::test {
namespace {

/// Tests count compiles, and must leave the user's disk cache alone. So they have none, unless
/// SKEL_TEST_CACHE_DIR names one.
[[maybe_unused]] const bool is_chosen = [] {
  const char* const folder = std::getenv("SKEL_TEST_CACHE_DIR");
  if (folder != nullptr) setenv("SKEL_CACHE_DIR", folder, 1);
  return setenv("SKEL_CACHE_SIZE", folder != nullptr ? "" : "0", 1) == 0;
}();

}  // namespace
}  // namespace skel::test
