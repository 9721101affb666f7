/* An Intel CPU whose CPUID reports no PMU, as in a guest with the virtual PMU switched off. */
#include "tests/support/x86_64/steps.h"

#define VENDOR_START	 CPUID_EBX(0)
#define VENDOR_GENUINE	 0x756e6547 /* "Genu" */
#define SIGNATURE	 CPUID_EAX(1)
#define SIGNATURE_FAMILY BITS(11, 8)

/* Families other than 6 have other registers at these addresses. AMD's driver probes for itself. */
static bool lists_no_pmu(struct pmu_io *io)
{
	return cpuid_read(io, VENDOR_START) == VENDOR_GENUINE &&
	       field_get(SIGNATURE_FAMILY, cpuid_read(io, SIGNATURE)) == 6 &&
	       (cpuid_read(io, CPUID_EAX(0)) < field_get(CPUID_LEAF, PERFMON_ID) ||
		!field_get(PERFMON_ID_VERSION, cpuid_read(io, PERFMON_ID)));
}

TEST(discovery, absence, .ground = GROUND_MANUAL,
     .rule = "If CPUID reports no PMU, an access to IA32_PMC0 raises #GP, works or is "
	     "ignored; the register never changes by itself",
     .manual = "Intel SDM vol. 2A, CPUID, leaf 0AH", .covers = "kind:A7 peer:R23", .pmus = "kernel",
     .scope = SCOPE_ONE_CPU)
{
	/* No driver accepts this CPU, so there is no tc->pmu. Only `io` is used. */
	static struct pmu bare;
	uint64_t before, after, marker;
	enum trap read, write, reread, restore;

	bare.io = &hardware_io;
	if (!lists_no_pmu(bare.io))
		case_skip(tc, "only for Intel CPUs that report no PMU");
	read = pmu_try_read(&bare, IA32_PMC(0), &before);
	marker = (before ^ BITS(15, 0)) & BITS(30, 0);
	write = pmu_try_write(&bare, IA32_PMC(0), marker);
	reread = pmu_try_read(&bare, IA32_PMC(0), &after);
	/* Put the old value back before any check can end the case. */
	restore = pmu_try_write(&bare, IA32_PMC(0), before);
	note_fact(tc, "reading IA32_PMC0 %s, and writing it %s",
		  read == TRAP_NONE ? "works" : "raises an exception",
		  write != TRAP_NONE ? "raises an exception"
		  : after == marker  ? "works"
				     : "is ignored");
	expect_that(tc, "any exception from an access to IA32_PMC0 is #GP",
		    read != TRAP_UNDEFINED && write != TRAP_UNDEFINED);
	expect_trap(tc, "a second read of IA32_PMC0, against the first", reread, read);
	/* A hypervisor may refuse the marker and still accept a write of 0. */
	if (write == TRAP_NONE || restore != TRAP_NONE)
		expect_trap(tc, "a write of IA32_PMC0's old value, against the first write",
			    restore, write);
	if (write != TRAP_NONE || after != marker)
		expect_bits(tc, "IA32_PMC0 after a write that did not take effect", after, before);
}
