/* A buffer of samples. One handler fills it, while any CPU may read the entries that it shows. */
#pragma once

#include <stdatomic.h>

#include "lib/bits.h"

struct sample_entry {
	uint32_t task; /* 0: none was running */
	uint32_t cpu;
	uint64_t pc; /* 0 where a switch or a write found the overflow before its interrupt did */
	uint64_t time;
	uint64_t overflowed; /* the counters that overflowed together */
	uint64_t last_reset; /* of the lowest of them */
	uint64_t recorded[]; /* data registers, in rising order */
};

struct sample_buffer {
	void *memory;
	size_t size;

	size_t entry_size;
	unsigned int capacity;
	_Atomic unsigned int count;
	uint64_t dropped; /* samples that found it full */
};

/* From that CPU's NUMA domain, or from another if it has no memory. As memory_alloc(). */
void sample_buffer_alloc(struct sample_buffer *buffer, unsigned int cpu, size_t size);
/* Empties it, and lays it out for so many entries. False if they do not fit. */
bool sample_buffer_format(struct sample_buffer *buffer, unsigned int entries,
			  unsigned int recorded_registers);

static inline struct sample_entry *sample_buffer_entry(const struct sample_buffer *buffer,
						       unsigned int index)
{
	return (struct sample_entry *)((char *)buffer->memory + index * buffer->entry_size);
}
