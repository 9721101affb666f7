/* Seeded random numbers (SplitMix64), the same on every machine. */
#pragma once

#include "lib/bits.h"

struct random {
	uint64_t state;
};

/* seed=, or the seed of the current pass where there are several. */
extern uint64_t random_seed;

/* Returns a stream that depends only on the seed, `purpose` and `instance`. */
struct random random_stream(const char *purpose, uint64_t instance);
uint64_t random_next(struct random *random);
/* From 0 to limit - 1; the limit is not 0. */
uint64_t random_below(struct random *random, uint64_t limit);
/* The number of one set bit of a mask that is not 0. */
unsigned int random_bit(struct random *random, uint64_t mask);
