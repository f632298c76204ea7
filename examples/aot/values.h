/* The inputs of the three programs here, and how they print results, which must be the same to the bit. */
#ifndef SKEL_EXAMPLES_AOT_VALUES_H
#define SKEL_EXAMPLES_AOT_VALUES_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { step_limit = 200 };

/* The height and the width, from the command line. */
static inline void read_sizes(int argc, char** argv, int64_t sizes[2]) {
  for (int k = 0; k < 2; ++k) sizes[k] = argc == 3 ? atoi(argv[k + 1]) : 0;
  if (sizes[0] > 0 && sizes[1] > 0) return;
  fprintf(stderr, "usage: %s HEIGHT WIDTH\n", argv[0]);
  exit(2);
}

/* Scattered over [-2, 2). */
static inline void fill(float* values, size_t count) {
  for (size_t i = 0; i < count; ++i)
    values[i] = (float)((uint32_t)(i * i * 2654435761U) >> 8) / (1 << 22) - 2;
}

static inline void print_digest(const char* name, const void* values, size_t bytes) {
  uint64_t digest = 0;
  for (size_t i = 0; i < bytes; ++i)
    digest = (digest ^ ((const unsigned char*)values)[i]) * 1099511628211U + 1;
  printf("%-11s%016llx\n", name, (unsigned long long)digest);
}

#endif
