/* Masks, fields and the few macros that every layer uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BIT(n)		(UINT64_C(1) << (n))
#define BITS(high, low) ((UINT64_MAX >> (63 - (high))) & (UINT64_MAX << (low)))

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b)	  ((a) < (b) ? (a) : (b))
#define MAX(a, b)	  ((a) > (b) ? (a) : (b))
#define DIVIDE_UP(n, by)  (((n) + (by)-1) / (by))
#define ALIGN_UP(n, to)	  (DIVIDE_UP(n, to) * (to))
#define FRACTION_BITS	  32
#define KIB		  UINT64_C(1024)
#define MIB		  (1024 * KIB)

#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define MUST_CHECK			    __attribute__((warn_unused_result))
#define PRINTF(format_at, first)	    __attribute__((format(printf, format_at, first)))

/* The low `width` bits, for a width from 0 to 64. */
static inline uint64_t low_bits(unsigned int width)
{
	return width >= 64 ? UINT64_MAX : BIT(width) - 1;
}

/* 64 for an empty mask. */
static inline unsigned int lowest_bit(uint64_t mask)
{
	return mask ? (unsigned int)__builtin_ctzll(mask) : 64;
}

/* How many bits it takes to write the number; 0 for 0. */
static inline unsigned int bit_length(uint64_t number)
{
	return number ? 64 - (unsigned int)__builtin_clzll(number) : 0;
}

static inline uint64_t with_bit(uint64_t mask, unsigned int n, bool set)
{
	return set ? mask | BIT(n) : mask & ~BIT(n);
}

static inline unsigned int count_bits(uint64_t mask)
{
	unsigned int count = 0;

	for (; mask; mask &= mask - 1)
		count++;
	return count;
}

/* Returns value * fraction / 2^32. */
static inline uint64_t times_fraction(uint64_t value, uint64_t fraction)
{
	return (uint64_t)((unsigned __int128)value * fraction >> FRACTION_BITS);
}

static inline uint64_t field_get(uint64_t mask, uint64_t word)
{
	return (word & mask) >> __builtin_ctzll(mask);
}

static inline uint64_t field_put(uint64_t mask, uint64_t value)
{
	return (value << __builtin_ctzll(mask)) & mask;
}

/* Declares `bit`, and takes it through the set bits of `mask` in rising order. */
#define for_each_bit(bit, mask)                                               \
	for (uint64_t bit##_left = (mask); bit##_left; bit##_left = 0)        \
		for (unsigned int bit; ((bit) = lowest_bit(bit##_left)) < 64; \
		     bit##_left &= bit##_left - 1)
