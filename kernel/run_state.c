#include "kernel/run_state.h"

#include <string.h>

#include "lib/memory.h"
#include "lib/random.h"

extern char run_data_start[] __attribute__((visibility("hidden")));
extern char run_data_end[] __attribute__((visibility("hidden")));
extern char run_bss_start[] __attribute__((visibility("hidden")));
extern char run_bss_end[] __attribute__((visibility("hidden")));

#define DATA_SIZE ((uintptr_t)run_data_end - (uintptr_t)run_data_start)
#define BSS_SIZE  ((uintptr_t)run_bss_end - (uintptr_t)run_bss_start)

static char *copy;
static uint64_t first_seed;

bool run_state_save(void)
{
	copy = memory_try_alloc(DATA_SIZE + BSS_SIZE, 1, ANY_DOMAIN);
	if (!copy)
		return false;
	memcpy(copy, run_data_start, DATA_SIZE);
	memcpy(copy + DATA_SIZE, run_bss_start, BSS_SIZE);
	first_seed = random_seed;
	return true;
}

void run_state_restore(void)
{
	memcpy(run_data_start, copy, DATA_SIZE);
	memcpy(run_bss_start, copy + DATA_SIZE, BSS_SIZE);
	random_seed = first_seed;
}
