/* The instruction set has no atomic access to a byte, and GCC 12 leaves that to a library. */
#include "lib/bits.h"

uint8_t atomic_exchange_byte(volatile void *address, uint8_t value,
			     int order) __asm__("__atomic_exchange_1");

uint8_t atomic_exchange_byte(volatile void *address, uint8_t value, int order)
{
	unsigned int offset = (uintptr_t)address % sizeof(uint32_t), shift = 8 * offset;
	volatile uint32_t *word = (volatile uint32_t *)((uintptr_t)address - offset);
	uint32_t old, others = ~((uint32_t)UINT8_MAX << shift);

	(void)order;
	do
		old = *word;
	while (!__sync_bool_compare_and_swap(word, old, (old & others) | (uint32_t)value << shift));
	return old >> shift;
}
