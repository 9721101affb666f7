#include "kernel/main.h"

#include <stdio.h>

#include "arch/cpu.h"
#include "drivers/console/console.h"
#include "lib/memory.h"

enum verdict kernel_main(struct boot_info *boot)
{
	const char *error;
	char line[200];

	memory_init(boot, &machine);
	error = arch_init(boot);
	console_init(&machine);
	console_write(line, snprintf(line, sizeof(line), "Bail out! %s\n# result: ERROR\n",
				     error ? error : "this kernel has no tests"));
	console_drain();
	arch_power_off();
	cpu_park();
}
