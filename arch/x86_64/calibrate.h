/* The rate of a counter against clock_ticks(). Portable, so that it can be unit-tested. */
#pragma once

#include "lib/bits.h"

struct ratio {
	uint64_t ticks, counts; /* over the same time; no counts if the counter stands still */
};

/*
 * For a rising counter of `width` bits. It stops as soon as the error is under half a percent,
 * and a stall at any point, by an SMI or a busy host, does not add to it.
 */
struct ratio calibrate_counter(uint32_t (*read)(void), unsigned int width);
