#include "lib/machine.h"

#include <string.h>

#define TEXT_OF(number)	    #number
#define FULL(limit, things) "only the first " TEXT_OF(limit) " " things " are used"

struct machine machine;

struct machine_cpu *machine_add_cpu(struct machine *info, uint64_t id)
{
	for (unsigned int cpu = 0; cpu < info->cpu_count; cpu++)
		if (info->cpu[cpu].id == id)
			return &info->cpu[cpu];
	if (info->cpu_count == CPU_LIMIT) {
		info->cpus_past_limit++;
		return NULL;
	}
	info->cpu[info->cpu_count] = (struct machine_cpu){ .id = id };
	return &info->cpu[info->cpu_count++];
}

void machine_set_boot_cpu(struct machine *info, uint64_t id)
{
	struct machine_cpu *slot = machine_add_cpu(info, id);
	struct machine_cpu boot = slot ? *slot : (struct machine_cpu){ .id = id };
	size_t before = slot ? (size_t)(slot - info->cpu) : CPU_LIMIT - 1;

	memmove(info->cpu + 1, info->cpu, before * sizeof(boot));
	boot.enabled = true;
	info->cpu[0] = boot;
}

void machine_add_domain_range(struct machine *info, struct domain_range range)
{
	if (range.base + range.size <= range.base)
		return;
	if (info->domain_range_count < DOMAIN_RANGE_LIMIT)
		info->domain_range[info->domain_range_count++] = range;
	else
		info->table_full[TABLE_DOMAIN_RANGES] =
			FULL(DOMAIN_RANGE_LIMIT, "NUMA memory ranges");
}

void machine_add_uart(struct machine *info, const struct uart *uart)
{
	for (unsigned int i = 0; i < info->uart_count; i++)
		if (info->uart[i].base == uart->base &&
		    (info->uart[i].kind == UART_16550_PORT) == (uart->kind == UART_16550_PORT))
			return;
	if (info->uart_count < UART_LIMIT)
		info->uart[info->uart_count++] = *uart;
	else
		info->table_full[TABLE_UARTS] = FULL(UART_LIMIT, "UARTs");
}

void machine_add_watchdog(struct machine *info, const struct board_watchdog *watchdog)
{
	if (info->watchdog_count < BOARD_WATCHDOG_LIMIT)
		info->watchdog[info->watchdog_count++] = *watchdog;
	else
		info->table_full[TABLE_WATCHDOGS] =
			FULL(BOARD_WATCHDOG_LIMIT, "hardware watchdogs");
}

void machine_add_redistributors(struct machine *info, uint64_t base, uint64_t size)
{
	struct gic *gic = &info->gic;

	if (gic->redistributor_count == REDISTRIBUTOR_LIMIT) {
		info->table_full[TABLE_REDISTRIBUTORS] =
			FULL(REDISTRIBUTOR_LIMIT, "GIC redistributor ranges");
		return;
	}
	gic->redistributors[gic->redistributor_count].base = base;
	gic->redistributors[gic->redistributor_count++].size = size;
}
