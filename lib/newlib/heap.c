/* What Newlib's malloc asks of the system. The heap belongs to the boot CPU. */
#include <errno.h>
#include <unistd.h>

#include "lib/memory.h"

#define HEAP_SIZE (256 * KIB)

void *sbrk(ptrdiff_t change)
{
	static char *heap;
	static size_t used;
	size_t before = used;

	if (!heap)
		heap = memory_try_alloc(HEAP_SIZE, PAGE_SIZE, ANY_DOMAIN);
	if (!heap || used + change > HEAP_SIZE) {
		errno = ENOMEM;
		return (void *)-1;
	}
	used += change;
	return heap + before;
}
