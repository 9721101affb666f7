/*
 * Reads device trees with the kernel's own code. Prints one line for each, and then how many give a
 * console, a GIC and a PMU line, with the rest by cause. Exits 1 if fewer than LEAST do.
 */
#include <inttypes.h>
#include <libfdt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/fdt/device_tree.h"

#define CAUSE_LIMIT 32

static struct cause {
	const char *text;
	unsigned int trees;
} causes[CAUSE_LIMIT];

static void count_cause(const char *text)
{
	struct cause *cause = causes;

	while (cause < causes + CAUSE_LIMIT - 1 && cause->text && strcmp(cause->text, text) != 0)
		cause++;
	cause->text = text;
	cause->trees++;
}

static int by_trees(const void *a, const void *b)
{
	return (int)((const struct cause *)b)->trees - (int)((const struct cause *)a)->trees;
}

static const char *read_tree(struct machine *info, const char *path)
{
	static uint64_t tree[2 * MIB / sizeof(uint64_t)];
	FILE *file = fopen(path, "rb");

	if (!file)
		return "the file cannot be opened";

	size_t size = fread(tree, 1, sizeof(tree), file);

	fclose(file);
	if (size < sizeof(struct fdt_header) || fdt_totalsize(tree) > size)
		return "the file is no device tree";
	return device_tree_describe(info, tree);
}

static const char *first_lack(const struct machine *info)
{
	unsigned int lines = 0, cpus = 0;

	if (!info->gic.distributor ||
	    !(info->gic.version == 2 ? info->gic.cpu_interface : info->gic.redistributor_count))
		return "the device tree names no GIC";
	if (info->console_problem)
		return info->console_problem;
	if (info->pmu_line_problem)
		return info->pmu_line_problem;
	for (unsigned int n = 0; n < info->cpu_count; n++) {
		cpus += info->cpu[n].enabled;
		lines += info->cpu[n].enabled && info->cpu[n].pmu_line;
	}
	if (!lines)
		return "the device tree has no PMU node, so the line must be found at boot";
	return lines < cpus ? "the device tree gives only some CPUs a PMU line" : NULL;
}

static void print_reading(const char *path, const struct machine *info, const char *lack)
{
	const struct uart *uart = &info->uart[0];

	printf("%s:", path);
	if (info->uart_count && !uart->is_spare)
		printf(" uart=%u@%#" PRIx64 " shift=%u access=%u", uart->kind, uart->base,
		       uart->shift, uart->access);
	printf(" gic=%u stride=%#" PRIx64 " lines=", info->gic.version,
	       info->gic.redistributor_stride);
	for (unsigned int n = 0; n < info->cpu_count; n++)
		if (!n || info->cpu[n].pmu_line != info->cpu[n - 1].pmu_line)
			printf("%s%u", n ? "," : "", info->cpu[n].pmu_line);
	for (unsigned int i = 0; i < info->watchdog_count; i++)
		printf(" %s=%s", info->watchdog[i].kind ? "watchdog" : "other-watchdog",
		       info->watchdog[i].name);
	printf(": %s\n", lack ? lack : "complete");
}

int main(int argc, char **argv)
{
	static struct machine info;
	unsigned long complete = 0;

	if (argc < 3) {
		fprintf(stderr, "usage: survey LEAST TREE...\n");
		return 2;
	}
	for (int i = 2; i < argc; i++) {
		memset(&info, 0, sizeof(info));

		const char *lack = read_tree(&info, argv[i]);

		if (!lack)
			lack = first_lack(&info);
		print_reading(argv[i], &info, lack);
		if (lack)
			count_cause(lack);
		complete += !lack;
	}
	qsort(causes, CAUSE_LIMIT, sizeof(*causes), by_trees);
	fprintf(stderr, "%5lu of %d give a console, a GIC and a PMU line for each CPU\n", complete,
		argc - 2);
	for (unsigned int i = 0; i < CAUSE_LIMIT && causes[i].text; i++)
		fprintf(stderr, "%5u %s\n", causes[i].trees, causes[i].text);
	return complete < strtoul(argv[1], NULL, 10);
}
