/* GICv3 and GICv4: a redistributor for each CPU, and system registers for the CPU interface. */
#include "arch/aarch64/gic/version.h"

#define GICD_ENABLE_GROUP_1 BITS(1, 0) /* in either security state's view of GICD_CTLR */
#define GICD_ARE	    BIT(4)
#define GICD_RWP	    BIT(31)
#define GICD_IROUTER	    0x6000

#define FRAME_SIZE	      (64 * KIB)
#define GICR_CTLR	      0x00
#define GICR_ENABLE_LPIS      BIT(0)
#define GICR_RWP	      BIT(3)
#define GICR_TYPER	      0x08
#define TYPER_VLPIS	      BIT(1)
#define TYPER_LAST	      BIT(4)
#define GICR_AFFINITY	      0x0c
#define AFFINITY_AFF3	      BITS(31, 24)
#define GICR_WAKER	      0x14
#define WAKER_SLEEP	      BIT(1)
#define WAKER_CHILDREN_ASLEEP BIT(2)

#define PFR0_GIC	     BITS(27, 24)
#define SRE_SYSTEM_REGISTERS BIT(0)
#define SRE_LOWER_LEVELS     BIT(3)

#define SGI_AFF1  BITS(23, 16)
#define SGI_INTID BITS(27, 24)
#define SGI_AFF2  BITS(39, 32)
#define SGI_RANGE BITS(47, 44)
#define SGI_AFF3  BITS(55, 48)
#define SGI_LIST  16

#define POLL_LIMIT 1000000

static void wait_until_clear(volatile void *frame, size_t offset, uint32_t bit)
{
	for (unsigned int polls = 0; polls < POLL_LIMIT; polls++)
		if (!(*gic_register(frame, offset) & bit))
			return;
}

static volatile char *redistributor_of(const struct cpu_local *local)
{
	return (volatile char *)local->private_lines - FRAME_SIZE;
}

static uint64_t find_redistributor(const struct cpu_local *local)
{
	const struct gic *gic = &machine.gic;
	uint32_t affinity = (uint32_t)local->mpidr |
			    field_put(AFFINITY_AFF3, field_get(MPIDR_AFF3, local->mpidr));

	for (unsigned int i = 0; i < gic->redistributor_count; i++) {
		uint64_t at = gic->redistributors[i].base, end = at + gic->redistributors[i].size;

		for (uint32_t type = 0; at + 2 * FRAME_SIZE <= end && !(type & TYPER_LAST);) {
			if (*gic_register((void *)at, GICR_AFFINITY) == affinity)
				return at;
			type = *gic_register((void *)at, GICR_TYPER);
			at += gic->redistributor_stride ? gic->redistributor_stride
							: (type & TYPER_VLPIS ? 4 : 2) * FRAME_SIZE;
		}
	}
	return machine.cpu[local->number].redistributor;
}

static bool enable_system_registers(void)
{
	if (at_el2())
		write_sysreg(icc_sre_el2,
			     read_sysreg(icc_sre_el2) | SRE_SYSTEM_REGISTERS | SRE_LOWER_LEVELS);
	else
		write_sysreg(icc_sre_el1, read_sysreg(icc_sre_el1) | SRE_SYSTEM_REGISTERS);
	instruction("isb");
	return (at_el2() ? read_sysreg(icc_sre_el2) : read_sysreg(icc_sre_el1)) &
	       SRE_SYSTEM_REGISTERS;
}

static const char *attach(struct cpu_local *local)
{
	if (!field_get(PFR0_GIC, read_sysreg(id_aa64pfr0_el1)) || !enable_system_registers())
		return "the firmware names a GICv3, but this CPU has no system registers for it";

	uint64_t redistributor = find_redistributor(local);

	if (!redistributor)
		return "the GICv3 has no redistributor for this CPU";
	local->private_lines = (volatile void *)(redistributor + FRAME_SIZE);
	return NULL;
}

static void start_distributor(void)
{
	volatile uint32_t *control = gic_register(gic_distributor, GICD_CTLR);

	for (unsigned int line = FIRST_SPI; line < gic_line_count(); line += LINES_IN_WORD)
		gic_register(gic_distributor, GICD_IGROUPR)[line / LINES_IN_WORD] = UINT32_MAX;
	/* Affinity routing may be switched on only while the groups are off. */
	if (!(*control & GICD_ARE)) {
		*control = 0;
		wait_until_clear(gic_distributor, GICD_CTLR, GICD_RWP);
		*control = GICD_ARE;
		wait_until_clear(gic_distributor, GICD_CTLR, GICD_RWP);
	}
	*control |= GICD_ENABLE_GROUP_1;
	wait_until_clear(gic_distributor, GICD_CTLR, GICD_RWP);
}

static void load_interface(const struct gic_state *state)
{
	write_sysreg(icc_pmr_el1, state->priority_mask);
	write_sysreg(icc_ctlr_el1, state->control);
	write_sysreg(icc_igrpen1_el1, state->group_enable);
	instruction("isb");
}

static void save_interface(struct gic_state *state)
{
	state->priority_mask = read_sysreg(icc_pmr_el1);
	state->control = read_sysreg(icc_ctlr_el1);
	state->group_enable = read_sysreg(icc_igrpen1_el1);
}

static void start_cpu(struct cpu_local *local)
{
	*gic_register(redistributor_of(local), GICR_WAKER) &= ~WAKER_SLEEP;
	wait_until_clear(redistributor_of(local), GICR_WAKER, WAKER_CHILDREN_ASLEEP);
	/* Linux leaves LPIs on across kexec. Some GICs ignore this, and then a stray one is ended.
	 */
	if (*gic_register(redistributor_of(local), GICR_CTLR) & GICR_ENABLE_LPIS) {
		*gic_register(redistributor_of(local), GICR_CTLR) &= ~GICR_ENABLE_LPIS;
		wait_until_clear(redistributor_of(local), GICR_CTLR, GICR_RWP);
	}
	*gic_register(local->private_lines, GICD_IGROUPR) = UINT32_MAX;
	if (at_el2())
		write_sysreg(ich_hcr_el2, 0);
	write_sysreg(icc_ap1r0_el1, 0);
	load_interface(&(struct gic_state){ .priority_mask = PRIORITY_MASK, .group_enable = 1 });
}

static void stop_cpu(struct cpu_local *local)
{
	(void)local;
	write_sysreg(icc_igrpen1_el1, 0);
	instruction("isb");
}

static void route(unsigned int spi, const struct cpu_local *to)
{
	((volatile uint64_t *)gic_register(gic_distributor, GICD_IROUTER))[spi] = to->mpidr;
}

static void settle(unsigned int line)
{
	if (line < FIRST_SPI)
		wait_until_clear(redistributor_of(this_cpu()), GICR_CTLR, GICR_RWP);
	else
		wait_until_clear(gic_distributor, GICD_CTLR, GICD_RWP);
}

static void send(const struct cpu_local *to, unsigned int sgi)
{
	uint64_t aff0 = field_get(MPIDR_AFF0, to->mpidr);

	write_sysreg(icc_sgi1r_el1, field_put(SGI_AFF3, field_get(MPIDR_AFF3, to->mpidr)) |
					    field_put(SGI_AFF2, field_get(MPIDR_AFF2, to->mpidr)) |
					    field_put(SGI_AFF1, field_get(MPIDR_AFF1, to->mpidr)) |
					    field_put(SGI_RANGE, aff0 / SGI_LIST) |
					    BIT(aff0 % SGI_LIST) | field_put(SGI_INTID, sgi));
}

const struct gic_version gic_v3 = {
	.distributor_size = FRAME_SIZE,
	.attach = attach,
	.start_distributor = start_distributor,
	.start_cpu = start_cpu,
	.stop_cpu = stop_cpu,
	.save_interface = save_interface,
	.load_interface = load_interface,
	.route = route,
	.settle = settle,
	.send = send,
};
