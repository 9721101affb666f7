/* The driver of RISC-V's counters: the SBI PMU extension, and Sscofpmf for overflow. */
#include "drivers/pmu/riscv/riscv.h"

#define RAW_BITS    BITS(47, 0)
#define RAW_V2_BITS BITS(55, 0)
#define BY_FIRMWARE \
	"SBI Specification, Performance Monitoring Unit Extension (the firmware's part): "
#define BY_HART "RISC-V Instruction Set Manual (the hart's part, as the firmware sets it up): "

static bool riscv_select(struct pmu *pmu, unsigned int n, const struct event_spec *spec)
{
	uint64_t control = (spec->levels & IN_KERNEL ? RISCV_CONTROL_KERNEL : 0) |
			   (spec->levels & IN_USER ? RISCV_CONTROL_USER : 0) |
			   (spec->interrupt ? RISCV_CONTROL_INTERRUPT : 0);
	bool has_v2 = riscv_sbi_since(pmu, 3), accepted;

	if (n >= COUNTER_LIMIT || !(pmu->counter[n].events & BIT(spec->id)) ||
	    !(pmu->usable & BIT(n)) ||
	    (!(pmu->caps & CAN_FILTER) && (~spec->levels & (IN_KERNEL | IN_USER))))
		return false;
	if (spec->id != EVENT_RAW)
		accepted = riscv_set_control(pmu, n, control | pmu->code[spec->id], 0);
	else
		accepted = !(spec->code & ~(has_v2 ? RAW_V2_BITS : RAW_BITS)) &&
			   riscv_set_control(pmu, n,
					     control | (has_v2 ? SBI_RAW_EVENT_V2 : SBI_RAW_EVENT),
					     spec->code);
	/* An overflow that the last user left would interrupt at once. */
	if (spec->interrupt)
		riscv_acknowledge(pmu, BIT(n));
	return accepted;
}

static void riscv_arm(struct pmu *pmu, unsigned int n, uint64_t period)
{
	struct counter *counter = &pmu->counter[n];

	counter->preset = -period & counter->mask;
	riscv_set_count(pmu, n, counter->preset, false);
}

static uint64_t riscv_read(struct pmu *pmu, unsigned int n)
{
	uint64_t preset = pmu->counter[n].preset;

	return (riscv_count(pmu, n) - preset) & pmu->counter[n].mask;
}

static struct reg_field riscv_field(struct pmu *pmu, unsigned int n, enum control control)
{
	static const uint64_t own[CONTROL_COUNT] = {
		[CONTROL_OWN_ENABLE] = RISCV_CONTROL_STARTED,
		[CONTROL_KERNEL] = RISCV_CONTROL_KERNEL,
		[CONTROL_USER] = RISCV_CONTROL_USER,
		[CONTROL_INTERRUPT] = RISCV_CONTROL_INTERRUPT,
		[CONTROL_EVENT] = RISCV_CONTROL_EVENT,
	};

	if (control == CONTROL_USER_READ)
		return (struct reg_field){ SCOUNTEREN,
					   .mask = BIT(riscv_of(pmu)->counter[n].number) };
	if (control == CONTROL_FLAG && (pmu->caps & CAN_FLAG))
		return (struct reg_field){ RISCV_OVERFLOWS, BIT(n), .clear = RISCV_OVERFLOWS };
	return (struct reg_field){ RISCV_CONTROL(n), .mask = own[control] };
}

static unsigned int riscv_aliases(struct pmu *pmu, unsigned int n, struct alias list[ALIAS_LIMIT])
{
	list[0] = (struct alias){ .name = "the counter (by a start call)",
				  .reg = RISCV_COUNT(n),
				  .write_bits = pmu->counter[n].width,
				  .for_user = true };
	return 1;
}

static const struct pmu_driver riscv_driver = {
	.name = "riscv",
	.space = SPACE_SBI,
	.caps = CAN_COUNT | CAN_COUNT_EXACTLY | CAN_FILTER | CAN_FLAG | CAN_INTERRUPT |
		CAN_READ_IN_USER | CAN_STEP,
	.features = "sbi,sbi_minor,implementation,counters,width,fixed,firmware_counters,sscofpmf,"
		    "smcntrpmf,ssccfg,delegation,snapshot,event_info,instructions,filters,interrupt",
	.state_size = sizeof(struct riscv),
	.manual = {
		/* NOLINTBEGIN(bugprone-suspicious-missing-comma): each has a prefix */
		[TOPIC_DISCOVERY] = BY_FIRMWARE "the number and details of counters",
		[TOPIC_REGISTERS] = BY_HART "Zicntr and Zihpm",
		[TOPIC_CONTROL] = BY_FIRMWARE "configuring, starting and stopping counters",
		[TOPIC_EVENTS] = BY_HART "Zicntr and Zihpm. Events come from the device tree's "
				 "riscv,pmu node",
		[TOPIC_OVERFLOW] = BY_HART "Sscofpmf, count overflow control",
		[TOPIC_INTERRUPTS] = BY_HART "Sscofpmf, the local count overflow interrupt",
		[TOPIC_PRIVILEGE] = BY_HART "Sscofpmf, Smcntrpmf and scounteren",
		/* NOLINTEND(bugprone-suspicious-missing-comma) */
	},
	.probe = riscv_probe,
	.claim = riscv_claim,
	.reset = riscv_reset,
	.select = riscv_select,
	.arm = riscv_arm,
	.read = riscv_read,
	.start = riscv_start,
	.stop = riscv_stop,
	.overflowed = riscv_overflowed,
	.acknowledge = riscv_acknowledge,
	.route = riscv_route,
	.interrupt = riscv_interrupt,
	.field = riscv_field,
	.aliases = riscv_aliases,
};

REGISTER(pmu_drivers, &riscv_driver);
