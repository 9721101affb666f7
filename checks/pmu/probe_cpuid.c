/*
 * Runs the x86 drivers' own probes on the host, for cpuid_dumps.py. Each line of the input is one
 * CPU: groups of six hexadecimal numbers, which are leaf, sub-leaf, EAX, EBX, ECX and EDX. Every
 * MSR reads 0. Each line of the output is a JSON object with the PMUs that were found.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arch/cpu.h"
#include "drivers/pmu/errata.h"
#include "drivers/pmu/irq.h"

#define LEAF_LIMIT 512

static struct {
	uint32_t leaf, subleaf, word[4];
} leaves[LEAF_LIMIT];
static unsigned int leaf_count;

static enum trap read_register(struct pmu_io *io, reg_t reg, uint64_t *value)
{
	(void)io;
	*value = 0;
	for (unsigned int n = 0; n < leaf_count; n++)
		for (unsigned int word = 0; word < 4; word++)
			if (reg == CPUID(leaves[n].leaf, leaves[n].subleaf, word))
				*value = leaves[n].word[word];
	return TRAP_NONE;
}

static void parse_cpu(char *line)
{
	for (leaf_count = 0; *line != '\n' && leaf_count < LEAF_LIMIT; leaf_count++) {
		leaves[leaf_count].leaf = strtoul(line, &line, 16);
		leaves[leaf_count].subleaf = strtoul(line, &line, 16);
		for (unsigned int word = 0; word < 4; word++)
			leaves[leaf_count].word[word] = strtoul(line, &line, 16);
	}
}

static void print_pmu(const struct pmu *pmu)
{
	const char *comma = "";

	printf("\"%s\": {\"counters\": %" PRIu64 ", \"widths\": [", pmu->driver->name,
	       pmu->present);
	for_each_bit(n, pmu->present)
		printf("%s%u", n == lowest_bit(pmu->present) ? "" : ", ", pmu->counter[n].width);
	printf("], \"events\": [");
	for_each_bit(event, pmu->counter[0].events) {
		printf("%s\"%s\"", comma, event_names[event]);
		comma = ", ";
	}
	printf("], \"errata\": [");
	for_each_bit(id, pmu->errata)
		printf("%s\"%s\"", id == lowest_bit(pmu->errata) ? "" : ", ", errata[id].name);
	printf("]}");
}

static void probe_cpu(void)
{
	static struct pmu_io io = { .read = read_register };
	static struct pmu pmu;
	const char *comma = "";

	printf("{");
	for_each_registered(driver, pmu_drivers) {
		pmu = (struct pmu){ .driver = driver,
				    .io = &io,
				    .state = calloc(1, driver->state_size) };
		if (!driver->probe(&pmu)) {
			printf("%s", comma);
			print_pmu(&pmu);
			comma = ", ";
		}
		free(pmu.state);
	}
	printf("}\n");
}

/* The drivers' handlers call these, and no probe does. */

unsigned int cpu_current(void)
{
	return 0;
}

void pmu_irq_add_credit(struct pmu *pmu)
{
	(void)pmu;
	abort();
}

void pmu_irq_warn(struct pmu *pmu, const char *warning)
{
	(void)pmu, (void)warning;
	abort();
}

int main(void)
{
	char *line = NULL;
	size_t size = 0;

	while (getline(&line, &size, stdin) > 0) {
		parse_cpu(line);
		probe_cpu();
	}
	free(line);
	return 0;
}
