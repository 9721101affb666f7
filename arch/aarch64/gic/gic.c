/* Enabling, routing and sending interrupts: the part that is the same in every GIC version. */
#include <string.h>

#include "arch/aarch64/gic/stacked.h"
#include "arch/aarch64/gic/version.h"
#include "arch/cpu.h"

#define ICFGR_LINES	   16
#define REDISTRIBUTOR_SIZE (128 * KIB)

static const struct gic_version *version;

static unsigned int line_words(void)
{
	return DIVIDE_UP(gic_line_count(), LINES_IN_WORD);
}

static volatile void *frame_of(unsigned int line)
{
	return line < FIRST_SPI ? this_cpu()->private_lines : gic_distributor;
}

/* The word of a register with one bit for each line. */
static volatile uint32_t *word_of(size_t offset, unsigned int word)
{
	return gic_register(frame_of(word * LINES_IN_WORD), offset) + word;
}

static void settle(unsigned int line)
{
	instruction("dsb sy");
	if (version->settle)
		version->settle(line);
}

static void disable_and_deactivate(unsigned int word)
{
	*word_of(GICD_ICENABLER, word) = UINT32_MAX;
	settle(word * LINES_IN_WORD);
	*word_of(GICD_ICACTIVER, word) = UINT32_MAX;
}

void gic_map_cpu(const struct machine_cpu *cpu)
{
	if (cpu->redistributor)
		device_map(cpu->redistributor, REDISTRIBUTOR_SIZE, MAP_DEVICE);
}

const char *gic_find(void)
{
	const struct gic *gic = &machine.gic;

	if (gic->version < 2 || gic->version > 4 || !gic->distributor)
		return "the firmware names no GICv2, GICv3 or GICv4, and pmutest needs one for its "
		       "interrupts";
	version = gic->version == 2 ? &gic_v2 : &gic_v3;
	gic_distributor = device_map(gic->distributor, version->distributor_size, MAP_DEVICE);
	if (!gic_distributor)
		return "the GIC's distributor lies beyond 48 address bits";
	for (unsigned int i = 0; i < gic->redistributor_count; i++)
		if (!device_map(gic->redistributors[i].base, gic->redistributors[i].size,
				MAP_DEVICE))
			return "the firmware names an impossible range of GIC redistributors";
	if (gic->redistributor_stride % (64 * KIB) || gic->redistributor_stride > UINT32_MAX)
		return "the firmware names an impossible stride of GIC redistributors";
	gic_map_cpu(&machine.cpu[0]);

	const char *problem = version->attach(this_cpu());

	if (!problem)
		gic_count_lines();
	return problem;
}

void gic_init(void)
{
	for (unsigned int word = 1; word < line_words(); word++)
		disable_and_deactivate(word);
	version->start_distributor();
	for (unsigned int n = 0; n < machine.cpu_count; n++)
		gic_open_stacked_line(&machine.cpu[n]);
}

static void set_trigger(unsigned int line, bool is_edge)
{
	volatile uint32_t *config = gic_register(frame_of(line), GICD_ICFGR) + line / ICFGR_LINES;
	uint32_t edge = BIT(line % ICFGR_LINES * 2 + 1);

	*config = is_edge ? *config | edge : *config & ~edge;
}

const char *gic_init_cpu(void)
{
	struct cpu_local *local = this_cpu();
	const struct machine_cpu *cpu = &machine.cpu[local->number];
	const char *problem = version->attach(local);

	if (problem)
		return problem;
	memset(local->irq_of_line, IRQ_OTHER, sizeof(local->irq_of_line));
	disable_and_deactivate(0);
	/* An SGI that the loader left pending would pass for one of ours. */
	*word_of(GICD_ICPENDR, 0) = UINT32_MAX;
	version->start_cpu(local);
	if (cpu->pmu_line >= FIRST_PPI && cpu->pmu_line < gic_line_count())
		set_trigger(cpu->pmu_line, cpu->pmu_line_is_edge);
	/* An SGI's INTID is its enum irq, which keeps it below the SGIs of secure firmware. */
	for (enum irq irq = 0; irq < IRQ_OTHER; irq++)
		if (irq != IRQ_TIMER)
			gic_enable(irq, irq);
	return NULL;
}

void gic_stop_cpu(void)
{
	struct cpu_local *local = this_cpu();

	if (!local->private_lines)
		return;
	gic_end(local);
	disable_and_deactivate(0);
	*word_of(GICD_ICPENDR, 0) = UINT32_MAX;
	version->stop_cpu(local);
}

void gic_route(unsigned int line)
{
	if (line >= FIRST_SPI)
		version->route(line, this_cpu());
	instruction("dsb sy");
}

void gic_set_pending(unsigned int line, bool pending)
{
	*word_of(pending ? GICD_ISPENDR : GICD_ICPENDR, line / LINES_IN_WORD) =
		BIT(line % LINES_IN_WORD);
	instruction("dsb sy");
}

void gic_enable(unsigned int line, enum irq irq)
{
	struct cpu_local *local = this_cpu();

	local->irq_of_line[line] = irq;
	((volatile uint8_t *)frame_of(line))[GICD_IPRIORITYR + line] = LINE_PRIORITY;
	if (line >= FIRST_SPI)
		version->route(line, local);
	*word_of(GICD_ISENABLER, line / LINES_IN_WORD) = BIT(line % LINES_IN_WORD);
	instruction("dsb sy; isb");
}

void gic_disable(unsigned int line)
{
	*word_of(GICD_ICENABLER, line / LINES_IN_WORD) = BIT(line % LINES_IN_WORD);
	settle(line);
}

bool gic_is_enabled(unsigned int line)
{
	return *word_of(GICD_ISENABLER, line / LINES_IN_WORD) & BIT(line % LINES_IN_WORD);
}

uint32_t gic_pending(unsigned int word)
{
	instruction("dsb sy");
	return *word_of(GICD_ISPENDR, word);
}

void gic_send(const struct cpu_local *to, unsigned int sgi)
{
	instruction("dsb ishst");
	version->send(to, sgi);
	instruction("isb; dsb sy");
}

void gic_save(struct gic_state *state)
{
	for (unsigned int word = 0; word < line_words(); word++)
		state->enabled[word] = *word_of(GICD_ISENABLER, word);
	for (unsigned int i = 0; i < ARRAY_SIZE(state->private_priority); i++)
		state->private_priority[i] = gic_register(frame_of(0), GICD_IPRIORITYR)[i];
	version->save_interface(state);
}

void gic_load(const struct gic_state *state)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(state->private_priority); i++)
		gic_register(frame_of(0), GICD_IPRIORITYR)[i] = state->private_priority[i];
	for (unsigned int word = 0; word < line_words(); word++) {
		*word_of(GICD_ICENABLER, word) = ~state->enabled[word];
		*word_of(GICD_ISENABLER, word) = state->enabled[word];
		settle(word * LINES_IN_WORD);
	}
	version->load_interface(state);
}
