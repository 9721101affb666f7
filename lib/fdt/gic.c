/* The bindings of Arm's GIC, and of the timer and the PMU whose interrupts it carries. */
#include <libfdt.h>
#include <string.h>

#include "lib/fdt/readers.h"

enum { TYPE_SPI, TYPE_PPI };
enum { CELL_TYPE, CELL_NUMBER, CELL_FLAGS, CELL_PARTITION };
enum { TIMER_VIRTUAL = 2, TIMER_HYPERVISOR };

#define FLAGS_EDGE    BITS(1, 0)
#define FLAGS_LOW     (BIT(1) | BIT(3)) /* a falling edge, or a low level */
#define STACK_LIMIT   4
#define LINES_IN_WORD 32
#define FIRST_PPI     16
#define FIRST_SPI     32
#define LINE_LIMIT    1020

struct reader {
	struct machine *info;
	uint32_t gic_phandle;
	unsigned int cells; /* in one of the GIC's interrupt specifiers */
};

struct line {
	uint32_t number; /* 0: not a PPI or an SPI of the GIC */
	uint32_t partition;
	bool is_edge, is_low;
	enum stacked_kind stacked_kind;
	uint64_t stacked_address;
};

/* One step from a controller to its parent. */
struct hop {
	struct line *line;
	unsigned int cells;
	uint32_t parent; /* 0: the controller does not pass the line on unchanged */
};

static void read_gic_v3(struct machine *info, const struct dt_node *node)
{
	uint64_t regions = dt_node_number(node, "#redistributor-regions", 1);
	struct memory_range range;

	info->gic.version = 3;
	info->gic.redistributor_stride = dt_node_number(node, "redistributor-stride", 0);
	for (unsigned int i = 0; i < regions && dt_node_range(node, 1 + i, &range); i++)
		machine_add_redistributors(info, range.base, range.size);
}

static void find_gic(const struct dt_node *node, void *context)
{
	struct reader *reader = context;
	struct gic *gic = &reader->info->gic;
	struct memory_range range;

	if (gic->version)
		return;
	if (dt_node_is_compatible(node, NAMES("arm,gic-v3"))) {
		read_gic_v3(reader->info, node);
	} else if (dt_node_is_compatible(node, NAMES("arm,gic-400", "arm,cortex-a15-gic",
						     "arm,cortex-a9-gic", "arm,cortex-a7-gic",
						     "qcom,msm-qgic2"))) {
		gic->version = 2;
		gic->cpu_interface = dt_node_range(node, 1, &range) ? range.base : 0;
	} else {
		return;
	}
	gic->distributor = dt_node_range(node, 0, &range) ? range.base : 0;
	reader->gic_phandle = dt_node_phandle(node);
	reader->cells = dt_node_number(node, "#interrupt-cells", 3) == 4 ? 4 : 3;
}

static uint32_t interrupt_parent(const struct dt_node *node)
{
	uint32_t parent = 0;

	for (; node && !parent; node = node->parent)
		parent = dt_node_number(node, "interrupt-parent", 0);
	return parent;
}

/* MediaTek's has one polarity bit for each SPI, in the words of its regions one after another. */
static bool find_polarity_word(const struct dt_node *node, struct line *line)
{
	uint64_t offset = (line->number - FIRST_SPI) / LINES_IN_WORD * sizeof(uint32_t);
	struct memory_range range;

	for (unsigned int i = 0; dt_node_range(node, i, &range); offset -= range.size, i++) {
		if (offset < range.size) {
			line->stacked_kind =
				line->is_low ? STACKED_MEDIATEK_LOW : STACKED_MEDIATEK_HIGH;
			line->stacked_address = range.base + offset;
			return true;
		}
	}
	return false;
}

/* NVIDIA's has one region for every 32 SPIs. */
static bool find_enable_registers(const struct dt_node *node, struct line *line)
{
	struct memory_range range;

	if (!dt_node_range(node, (line->number - FIRST_SPI) / LINES_IN_WORD, &range))
		return false;
	line->stacked_kind = STACKED_TEGRA;
	line->stacked_address = range.base;
	return true;
}

/*
 * These controllers keep the GIC's numbers; the third group only chooses what wakes the SoC. Others
 * may renumber a line, although their specifiers look the same.
 */
static void pass_through(const struct dt_node *node, void *context)
{
	struct hop *hop = context;
	bool is_spi = hop->line->number >= FIRST_SPI, passes;

	if (dt_node_is_compatible(node, NAMES("mediatek,mt6577-sysirq")))
		passes = !is_spi || find_polarity_word(node, hop->line);
	else if (dt_node_is_compatible(node,
				       NAMES("nvidia,tegra210-ictlr", "nvidia,tegra30-ictlr")))
		passes = !is_spi || find_enable_registers(node, hop->line);
	else
		passes = dt_node_is_compatible(node, NAMES("mediatek,mtk-cirq", "fsl,imx8mq-gpc",
							   "allwinner,sun6i-a31-r-intc",
							   "allwinner,sun50i-h6-r-intc"));
	if (passes && hop->line->stacked_address % sizeof(uint32_t) == 0 &&
	    dt_node_number(node, "#interrupt-cells", 0) == hop->cells)
		hop->parent = interrupt_parent(node);
}

static bool reaches_gic(const struct reader *reader, const void *tree, uint32_t parent,
			struct line *line)
{
	for (unsigned int hops = 0; parent != reader->gic_phandle; hops++) {
		struct hop hop = { .line = line, .cells = reader->cells };

		if (hops == STACK_LIMIT || !dt_visit_phandle(tree, parent, pass_through, &hop) ||
		    !hop.parent)
			return false;
		parent = hop.parent;
	}
	return true;
}

/* Reads the node's interrupt number `index`. Returns false if it has no such interrupt. */
static bool read_line(const struct reader *reader, const struct dt_node *node, unsigned int index,
		      struct line *line)
{
	struct dt_cells cells = dt_node_cells(node, "interrupts-extended");
	bool extended = cells.count;
	unsigned int at = index * (reader->cells + extended) + extended;

	if (!extended)
		cells = dt_node_cells(node, "interrupts");
	if (at - extended >= cells.count)
		return false;

	uint32_t parent = extended ? dt_cells_number(cells, at - 1, 1) : interrupt_parent(node);
	uint64_t type = dt_cells_number(cells, at + CELL_TYPE, 1);
	uint64_t number = dt_cells_number(cells, at + CELL_NUMBER, 1);
	uint64_t flags = dt_cells_number(cells, at + CELL_FLAGS, 1);

	*line = (struct line){ .is_edge = flags & FLAGS_EDGE, .is_low = flags & FLAGS_LOW };
	if (at + reader->cells > cells.count)
		return true;
	if (type == TYPE_PPI && number < FIRST_SPI - FIRST_PPI)
		line->number = FIRST_PPI + number;
	else if (type == TYPE_SPI && number < LINE_LIMIT - FIRST_SPI)
		line->number = FIRST_SPI + number;
	if (!reaches_gic(reader, node->tree, parent, line))
		line->number = 0;
	if (reader->cells > CELL_PARTITION)
		line->partition = dt_cells_number(cells, at + CELL_PARTITION, 1);
	return true;
}

static const char *assign_line(struct machine_cpu *cpu, const struct line *line)
{
	if (!cpu)
		return "the device tree gives a PMU interrupt to a CPU that it does not list";
	if (cpu->pmu_line && cpu->pmu_line != line->number)
		return "the device tree gives one CPU two PMU interrupts";
	cpu->pmu_line = line->number;
	cpu->pmu_line_is_edge = line->is_edge;
	cpu->stacked_kind = line->stacked_kind;
	cpu->stacked_address = line->stacked_address;
	return NULL;
}

static const char *assign_ppi(struct machine *info, const void *tree, const struct line *line)
{
	const char *problem = NULL;

	if (!line->partition) {
		for (unsigned int n = 0; n < info->cpu_count && !problem; n++)
			problem = assign_line(&info->cpu[n], line);
		return problem;
	}

	struct dt_node partition = { tree, fdt_node_offset_by_phandle(tree, line->partition),
				     NULL };
	struct dt_cells cpus = dt_node_cells(&partition, "affinity");

	if (!cpus.count)
		return "the device tree limits the PMU's PPI to a partition without CPUs";
	for (unsigned int i = 0; i < cpus.count && !problem; i++)
		problem = assign_line(dt_cpu_by_phandle(info, dt_cells_number(cpus, i, 1)), line);
	return problem;
}

/* Without "interrupt-affinity", the SPIs are in the order of the CPUs. */
static struct machine_cpu *owner_of_spi(struct machine *info, const struct dt_node *node,
					unsigned int index)
{
	struct dt_cells affinity = dt_node_cells(node, "interrupt-affinity");

	if (affinity.count)
		return dt_cpu_by_phandle(info, dt_cells_number(affinity, index, 1));
	return index < info->cpu_count ? &info->cpu[index] : NULL;
}

static const char *read_pmu(const struct reader *reader, const struct dt_node *node)
{
	unsigned int ppis = 0, spis = 0;
	const char *problem = NULL;
	struct line line;

	while (read_line(reader, node, ppis + spis, &line)) {
		if (!line.number)
			return "the device tree's PMU interrupt is not a PPI or an SPI of the GIC";
		ppis += line.number < FIRST_SPI;
		spis += line.number >= FIRST_SPI;
	}
	if (ppis > 1)
		return "the device tree gives the PMU several PPIs";
	if (ppis && spis)
		return "the device tree gives the PMU both a PPI and SPIs";
	for (unsigned int i = 0; !problem && read_line(reader, node, i, &line); i++)
		problem = ppis ? assign_ppi(reader->info, node->tree, &line)
			       : assign_line(owner_of_spi(reader->info, node, i), &line);
	return problem;
}

/* Each CPU design has a compatible string of its own. Bus and cache PMUs have other prefixes. */
static bool is_cpu_pmu(const struct dt_node *node)
{
	static const char *const families[] = {
		"arm,cortex-",	 "arm,neoverse-",    "arm,c1-",	       "arm,rainier",
		"apm,potenza",	 "brcm,vulcan",	     "cavium,thunder", "nvidia,denver",
		"nvidia,carmel", "samsung,mongoose",
	};
	const char *name = dt_node_text(node, "compatible"), *ending = strrchr(name, '-');

	for (size_t i = 0; ending && !strcmp(ending, "-pmu") && i < ARRAY_SIZE(families); i++)
		if (!strncmp(name, families[i], strlen(families[i])))
			return true;
	return dt_node_is_compatible(node, NAMES("arm,armv8-pmuv3"));
}

static void read_timer(const struct reader *reader, const struct dt_node *node)
{
	struct line line;

	if (read_line(reader, node, TIMER_VIRTUAL, &line))
		reader->info->virtual_timer_line = line.number;
	if (read_line(reader, node, TIMER_HYPERVISOR, &line))
		reader->info->hypervisor_timer_line = line.number;
}

static void read_timer_or_pmu(const struct dt_node *node, void *context)
{
	struct reader *reader = context;

	if (dt_node_is_compatible(node, NAMES("arm,armv8-timer", "arm,armv7-timer")))
		read_timer(reader, node);
	else if (is_cpu_pmu(node) && !reader->info->pmu_line_problem)
		reader->info->pmu_line_problem = read_pmu(reader, node);
}

void dt_read_gic(struct machine *info, const void *tree)
{
	struct reader reader = { .info = info };

	dt_walk(tree, find_gic, &reader);
	if (reader.cells)
		dt_walk(tree, read_timer_or_pmu, &reader);
	for (unsigned int n = 0; info->pmu_line_problem && n < info->cpu_count; n++)
		info->cpu[n].pmu_line = 0;
}
