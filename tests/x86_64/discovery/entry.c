/* The PMU's registers as they were before pmutest first wrote to them. */
#include "lib/options.h"
#include "tests/support/reg_descs.h"
#include "tests/support/x86_64/steps.h"

enum { ENTRY_ANY, ENTRY_RESET };

static unsigned int entry_state;

OPTION(.name = "entry", .form = "any|reset", .parse = option_choice, .store = &entry_state,
       .help = "With reset, fail unless the x86 PMU's registers have their reset values "
	       "at boot; the default is any, because firmware may have used the PMU");

/* Bits that no write can set, so firmware cannot have left them set. */
static uint64_t impossible_bits(struct test_case *tc, const struct reg_desc *desc)
{
	uint64_t no_counter = BITS(47, 0) & ~(tc->pmu->present | x86_unlisted_counters(tc));

	if (desc->role == ROLE_COUNT)
		return ~tc->pmu->counter[desc->counter].mask;
	if (!x86_is_intel(tc))
		return 0;
	if (desc->reg == IA32_PERF_GLOBAL_CTRL || desc->reg == IA32_PERF_GLOBAL_STATUS)
		return tc->pmu->in_guest ? no_counter : no_counter & ~BITS(7, 0);
	return desc->counter == SHARED ? 0 : BIT(63);
}

static uint64_t value_at_reset(struct test_case *tc, const struct reg_desc *desc)
{
	if (desc->reg == x86_of(tc->pmu)->control)
		return tc->pmu->present & GENERAL_COUNTERS;
	return 0;
}

TEST(discovery, entry_state, .ground = GROUND_MANUAL,
     .rule = "At boot no PMU register has a reserved bit set; with entry=reset, each "
	     "has its reset value",
     .manual = "Intel SDM vol. 3A, Processor State After Reset; AMD APM vol. 2, Processor "
	       "Initialization State",
     .covers = "kind:J1 peer:R20", .pmus = "intel,amd")
{
	for_each_reg_desc(desc, tc) {
		uint64_t entry = desc->entry, at_reset = value_at_reset(tc, desc);

		if (desc->role == ROLE_IDENTITY || desc->role == ROLE_ROUTE)
			continue;
		if (desc->role == ROLE_STATUS)
			entry &= x86_is_intel(tc) ? ~STATUS_COND_CHGD : tc->pmu->present;
		case_detail(tc, "MSR 0x%x", (unsigned int)desc->reg);
		expect_bits(tc, "reserved bits that were set at boot",
			    entry ? entry & impossible_bits(tc, desc) : 0, 0);
		if (entry_state == ENTRY_RESET)
			expect_bits(tc, "the register at boot, against its reset value", entry,
				    at_reset);
		else if (entry != at_reset && desc->reg == x86_of(tc->pmu)->control)
			note_fact(tc,
				  "the global control register was 0x%lx at boot; its "
				  "reset value is 0x%lx",
				  entry, at_reset);
	}
}
