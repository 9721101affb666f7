#include "lib/machine.h"

#include <string.h>

struct machine machine;

struct machine_cpu *machine_add_cpu(struct machine *described, uint64_t id)
{
	for (unsigned int cpu = 0; cpu < described->cpu_count; cpu++)
		if (described->cpu[cpu].id == id)
			return &described->cpu[cpu];
	if (described->cpu_count == CPU_LIMIT) {
		described->cpus_past_limit++;
		return NULL;
	}
	described->cpu[described->cpu_count] = (struct machine_cpu){ .id = id };
	return &described->cpu[described->cpu_count++];
}

void machine_set_boot_cpu(struct machine *described, uint64_t id)
{
	struct machine_cpu *slot = machine_add_cpu(described, id);
	struct machine_cpu boot = slot ? *slot : (struct machine_cpu){ .id = id };
	size_t before = slot ? (size_t)(slot - described->cpu) : CPU_LIMIT - 1;

	memmove(described->cpu + 1, described->cpu, before * sizeof(boot));
	boot.enabled = true;
	described->cpu[0] = boot;
}

void machine_add_domain_range(struct machine *described, struct domain_range range)
{
	if (range.base + range.size > range.base &&
	    described->domain_range_count < DOMAIN_RANGE_LIMIT)
		described->domain_range[described->domain_range_count++] = range;
}

void machine_add_uart(struct machine *described, const struct uart *uart)
{
	for (unsigned int i = 0; i < described->uart_count; i++)
		if (described->uart[i].base == uart->base &&
		    (described->uart[i].kind == UART_16550_PORT) == (uart->kind == UART_16550_PORT))
			return;
	if (described->uart_count < UART_LIMIT)
		described->uart[described->uart_count++] = *uart;
}
