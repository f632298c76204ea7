#pragma once

namespace pvsutil {

/// Prints the place, the condition and the message to standard error, and aborts.
[[noreturn, gnu::format(printf, 4, 5)]] void fail_assertion(const char* file, int line, const char* condition,
                                                            const char* format, ...);

}  // namespace pvsutil

// When they are off, their arguments still count as used.
#ifdef NDEBUG
#define PVSUTIL_ASSERTS_ARE_OFF true
#else
#define PVSUTIL_ASSERTS_ARE_OFF false
#endif

#define PVSUTIL_ASSERT(condition, text, ...) \
  (PVSUTIL_ASSERTS_ARE_OFF || (condition)    \
       ? void()                              \
       : ::pvsutil::fail_assertion(__FILE__, __LINE__, text, __VA_ARGS__))

#define ASSERT(condition) PVSUTIL_ASSERT(condition, #condition, "%s", "")
#define ASSERT_MESSAGE(condition, ...) PVSUTIL_ASSERT(condition, #condition, __VA_ARGS__)
