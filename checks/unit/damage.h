/* For fuzzing the readers of firmware's tables. */
#pragma once

#include "lib/random.h"

/* Changes a few bytes, often to the values that upset lengths and counts. */
static inline void damage(struct random *random, uint8_t *bytes, size_t size)
{
	static const uint8_t awkward[] = { 0, 1, 2, 4, 0x7f, 0x80, 0xff };

	for (uint64_t changes = 1 + random_below(random, 6); changes; changes--)
		bytes[random_below(random, size)] =
			random_below(random, 2) ? awkward[random_below(random, sizeof(awkward))]
						: random_next(random);
}
