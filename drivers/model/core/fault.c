#include "drivers/model/core/fault.h"

#include <stdio.h>
#include <string.h>

#include "drivers/model/core/shape.h"
#include "lib/machine.h"
#include "lib/options.h"

static const char *chosen;

/* Drawn once, so that the fault stays where it is when later passes change the seed. */
static struct {
	bool drawn;
	unsigned int cpu;
	uint64_t counter, bit;
} victim;

static const char *parse_fault(const struct option *option, const char *value)
{
	(void)option;
	chosen = NULL;
	for_each_registered(fault, model_faults)
		if (model_entry_named(fault, value, strlen(value)))
			chosen = fault;
	if (chosen || !strcmp(value, "none"))
		return NULL;
	return "no model has such a fault; the option list prints the faults";
}

OPTION(.name = "fault", .form = "NAME", .parse = parse_fault,
       .help = "Switch on one fault in the models; by default none");

/* Among all the machine's CPUs, so that a rerun with cpus= finds the fault where it was. */
static void draw_victim(void)
{
	struct random random = random_stream("fault", 0);
	unsigned int seen = 0;

	victim.counter = random_next(&random);
	victim.bit = random_next(&random);
	for (unsigned int cpu = 0; cpu < machine.cpu_count; cpu++)
		if (machine.cpu[cpu].enabled && random_below(&random, ++seen) == 0)
			victim.cpu = cpu;
	victim.drawn = true;
}

static bool is_everywhere(void)
{
	return chosen && !strncmp(chosen, "all_", strlen("all_"));
}

void fault_assign(struct model_core *core)
{
	if (!victim.drawn)
		draw_victim();
	if (core->cpu == victim.cpu || is_everywhere())
		core->fault = chosen;
	else
		core->fault_elsewhere = chosen;
}

bool fault_chosen(const char *fault)
{
	return chosen == fault;
}

struct model_core *fault_core(const struct model_core *core)
{
	return core->family->core[victim.cpu];
}

static uint64_t pick(uint64_t mask, uint64_t draw)
{
	if (!mask)
		return 0;
	for (draw %= count_bits(mask); draw; draw--)
		mask &= mask - 1;
	return mask & -mask;
}

unsigned int fault_counter(uint64_t counters)
{
	return lowest_bit(pick(counters, victim.counter));
}

uint64_t fault_bit(uint64_t bits)
{
	return pick(bits, victim.bit);
}

bool fault_rarely(struct model_core *core, uint64_t times)
{
	return random_below(&core->random, times) == 0;
}

void fault_describe(char *text, size_t size)
{
	size_t used = strlen(text);

	if (is_everywhere())
		snprintf(text + used, size - used, " fault=%.*s on every CPU",
			 (int)strcspn(chosen, ":"), chosen);
	else if (chosen)
		snprintf(text + used, size - used, " fault=%.*s on CPU %u",
			 (int)strcspn(chosen, ":"), chosen, victim.cpu);
}
