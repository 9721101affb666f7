/* An Intel CPU that lists no PMU, as a hypervisor shows it with its virtual PMU off. */
#include "tests/support/x86_64/steps.h"

#define VENDOR_START	 CPUID_EBX(0)
#define VENDOR_GENUINE	 0x756e6547 /* "Genu" */
#define SIGNATURE	 CPUID_EAX(1)
#define SIGNATURE_FAMILY BITS(11, 8)

/* Other families keep other registers at these addresses. AMD's driver makes its own probe. */
static bool lists_no_pmu(struct regs *regs)
{
	return reg_read(regs, VENDOR_START) == VENDOR_GENUINE &&
	       field_get(SIGNATURE_FAMILY, reg_read(regs, SIGNATURE)) == 6 &&
	       (reg_read(regs, CPUID_EAX(0)) < field_get(CPUID_LEAF, PERFMON_ID) ||
		!field_get(PERFMON_ID_VERSION, reg_read(regs, PERFMON_ID)));
}

TEST(discovery, absence,
     .rule = "Where CPUID lists no PMU, a counter's MSR raises #GP or drops writes, and never "
	     "invents a value",
     .manual = "Intel SDM vol. 2A, CPUID, leaf 0AH", .covers = "kind:A7 peer:R23", .pmus = "kernel",
     .scope = SCOPE_ONE_CPU)
{
	struct regs *regs = &hardware_regs;
	uint64_t before, after, marker;
	enum trap read, write;

	if (!lists_no_pmu(regs))
		skip(run, "this is no Intel CPU without a PMU");
	read = regs->read(regs, IA32_PMC(0), &before);
	marker = (before ^ BITS(15, 0)) & BITS(30, 0);
	write = reg_write(regs, IA32_PMC(0), marker);
	after = reg_read(regs, IA32_PMC(0));
	reg_write(regs, IA32_PMC(0), before);
	fact(run, "reading the first counter %s, and writing it %s",
	     read == TRAP_NONE ? "works" : "faults",
	     write != TRAP_NONE ? "faults"
	     : after == marker	? "works"
				: "is ignored");
	expect_that(run, "any fault is #GP", read != TRAP_UNDEFINED && write != TRAP_UNDEFINED);
	if (write != TRAP_NONE || after != marker)
		expect_bits(run, "the counter after a write that did not reach it", after, before);
}
