#include "lib/fatal.h"

static void (*fatal_hook)(const char *cause);

void fatal_set_hook(void (*hook)(const char *cause))
{
	fatal_hook = hook;
}

void fatal(const char *cause)
{
	if (fatal_hook)
		fatal_hook(cause);
	__builtin_trap();
}
