/* Sets of CPU numbers, and their text form: "0-3,8". */
#pragma once

#include "lib/bits.h"

#define CPU_LIMIT 2048

struct cpuset {
	uint64_t word[CPU_LIMIT / 64];
};

static inline bool cpuset_has(const struct cpuset *set, unsigned int cpu)
{
	return cpu < CPU_LIMIT && (set->word[cpu / 64] & BIT(cpu % 64));
}

static inline void cpuset_add(struct cpuset *set, unsigned int cpu)
{
	set->word[cpu / 64] |= BIT(cpu % 64);
}

static inline void cpuset_remove(struct cpuset *set, unsigned int cpu)
{
	set->word[cpu / 64] &= ~BIT(cpu % 64);
}

/* The lowest member from `cpu` on; CPU_LIMIT if there is none. */
unsigned int cpuset_next(const struct cpuset *set, unsigned int cpu);
unsigned int cpuset_count(const struct cpuset *set);
/* Returns NULL, or what is wrong with the text. */
const char *cpuset_parse(struct cpuset *set, const char *text);
/* Returns `text`. A list that does not fit ends in "..."; an empty one is "none". */
char *cpuset_format(const struct cpuset *set, char *text, size_t size);
/* The same form for the set bits of a mask. */
char *cpuset_format_mask(uint64_t mask, char *text, size_t size);

#define for_each_cpu(cpu, set)                                          \
	for (unsigned int cpu = cpuset_next(set, 0); (cpu) < CPU_LIMIT; \
	     (cpu) = cpuset_next(set, (cpu) + 1))
