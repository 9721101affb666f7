/* Debian builds libfdt with the stack protector. */
#include "lib/fatal.h"

__attribute__((noreturn)) void __stack_chk_fail(void);

uintptr_t __stack_chk_guard = 0x5f3a9c61d47eb200;

void __stack_chk_fail(void)
{
	fatal("libfdt overran its stack");
}
