/* GICv2: the CPU interface is in memory, and each CPU sees its own. */
#include "arch/aarch64/gic/version.h"
#include "arch/cpu.h"

#define GICD_ITARGETSR 0x800
#define GICD_SGIR      0xf00
#define SGIR_TARGETS   BITS(23, 16)
#define GICD_CPENDSGIR 0xf10

#define GICC_CTLR   0x00
#define CTLR_ENABLE BIT(0)
#define CTLR_BYPASS BITS(8, 5)
#define GICC_PMR    0x04
#define GICC_APR    0xd0

static volatile void *interface;

static const char *attach(struct cpu_local *local)
{
	if (!interface)
		interface = device_map(machine.gic.cpu_interface, 4 * KIB, MAP_DEVICE);
	if (!interface)
		return "the firmware names no CPU interface for its GICv2";
	local->gic_interface = interface;
	local->private_lines = gic_distributor;

	/* GICD_ITARGETSR0-7 read as this CPU's own target bit, or as 0 on a uniprocessor. */
	uint32_t targets = 0;

	for (unsigned int i = 0; i < FIRST_SPI / 4; i++)
		targets |= gic_register(gic_distributor, GICD_ITARGETSR)[i];
	local->gic_target = targets ? BIT(lowest_bit(targets) % 8) : 1;
	return NULL;
}

/* GICD_IGROUPR is left alone: bit 0 of GICD_CTLR enables the group of our security state. */
static void start_distributor(void)
{
	*gic_register(gic_distributor, GICD_CTLR) |= CTLR_ENABLE;
}

static void clear_pending_sgis(void)
{
	for (unsigned int i = 0; i < FIRST_PPI / 4; i++)
		gic_register(gic_distributor, GICD_CPENDSGIR)[i] = UINT32_MAX;
}

static void start_cpu(struct cpu_local *local)
{
	volatile uint32_t *control = gic_register(local->gic_interface, GICC_CTLR);

	clear_pending_sgis();
	*gic_register(interface, GICC_APR) = 0;
	*gic_register(interface, GICC_PMR) = PRIORITY_MASK;
	*control = (*control & CTLR_BYPASS) | CTLR_ENABLE;
}

static void stop_cpu(struct cpu_local *local)
{
	clear_pending_sgis();
	*gic_register(local->gic_interface, GICC_CTLR) &= CTLR_BYPASS;
}

static void save_interface(struct gic_state *state)
{
	state->control = *gic_register(interface, GICC_CTLR);
	state->priority_mask = *gic_register(interface, GICC_PMR);
}

static void load_interface(const struct gic_state *state)
{
	*gic_register(interface, GICC_PMR) = state->priority_mask;
	*gic_register(interface, GICC_CTLR) = state->control;
}

static void route(unsigned int spi, const struct cpu_local *to)
{
	((volatile uint8_t *)gic_distributor)[GICD_ITARGETSR + spi] = to->gic_target;
}

static void send(const struct cpu_local *to, unsigned int sgi)
{
	*gic_register(gic_distributor, GICD_SGIR) = field_put(SGIR_TARGETS, to->gic_target) | sgi;
}

const struct gic_version gic_v2 = {
	.distributor_size = 4 * KIB,
	.attach = attach,
	.start_distributor = start_distributor,
	.start_cpu = start_cpu,
	.stop_cpu = stop_cpu,
	.save_interface = save_interface,
	.load_interface = load_interface,
	.route = route,
	.send = send,
};
