/* The registers as they were before our first write. */
#include "lib/options.h"
#include "tests/support/described.h"
#include "tests/support/x86_64/steps.h"

enum { ENTRY_ANY, ENTRY_RESET };

static unsigned int entry_state;

OPTION(.name = "entry", .form = "any|reset", .parse = option_choice, .store = &entry_state,
       .help = "With reset, an x86 PMU must be found as a reset leaves it; by default any, since "
	       "firmware may have used it");

/* Bits that no write can set, so that firmware is no excuse. */
static uint64_t impossible_bits(struct run *run, const struct pmu_register *described)
{
	uint64_t no_counter = BITS(47, 0) & ~(run->pmu->present | unlisted_counters(run));

	if (described->role == ROLE_COUNT)
		return ~run->pmu->counter[described->counter].mask;
	if (!is_intel(run))
		return 0;
	if (described->reg == IA32_PERF_GLOBAL_CTRL || described->reg == IA32_PERF_GLOBAL_STATUS)
		return run->pmu->in_guest ? no_counter : no_counter & ~BITS(7, 0);
	return described->counter == SHARED ? 0 : BIT(63);
}

static uint64_t value_at_reset(struct run *run, const struct pmu_register *described)
{
	if (described->reg == x86_of(run->pmu)->control)
		return run->pmu->present & GENERAL_COUNTERS;
	return 0;
}

TEST(discovery, entry_state,
     .rule = "At entry no register has a reserved bit set; with entry=reset, each has its reset value",
     .manual = "Intel SDM vol. 3A, Processor State After Reset; AMD APM vol. 2, Processor "
	       "Initialization State",
     .covers = "kind:J1 peer:R20", .pmus = "intel,amd")
{
	for_each_described(described, run) {
		uint64_t entry = described->entry, at_reset = value_at_reset(run, described);

		if (described->role == ROLE_IDENTITY || described->role == ROLE_ROUTE)
			continue;
		if (described->role == ROLE_STATUS)
			entry &= is_intel(run) ? ~STATUS_COND_CHGD : run->pmu->present;
		detail(run, "MSR 0x%x", (unsigned int)described->reg);
		expect_bits(run, "reserved bits at entry",
			    entry ? entry & impossible_bits(run, described) : 0, 0);
		if (entry_state == ENTRY_RESET)
			expect_bits(run, "the register at entry", entry, at_reset);
		else if (entry != at_reset && described->reg == x86_of(run->pmu)->control)
			fact(run, "the global control was 0x%lx, where a reset gives 0x%lx", entry,
			     at_reset);
	}
}
