/* An Intel CPU that lists no PMU, as a hypervisor shows it with its virtual PMU off. */
#include "tests/support/x86_64/steps.h"

#define VENDOR_START	 CPUID_EBX(0)
#define VENDOR_GENUINE	 0x756e6547 /* "Genu" */
#define SIGNATURE	 CPUID_EAX(1)
#define SIGNATURE_FAMILY BITS(11, 8)

/* Other families keep other registers at these addresses. AMD's driver makes its own probe. */
static bool lists_no_pmu(struct pmu_io *io)
{
	return cpuid_read(io, VENDOR_START) == VENDOR_GENUINE &&
	       field_get(SIGNATURE_FAMILY, cpuid_read(io, SIGNATURE)) == 6 &&
	       (cpuid_read(io, CPUID_EAX(0)) < field_get(CPUID_LEAF, PERFMON_ID) ||
		!field_get(PERFMON_ID_VERSION, cpuid_read(io, PERFMON_ID)));
}

TEST(discovery, absence,
     .rule = "Where CPUID lists no PMU, a counter's MSR raises #GP or drops writes, and never "
	     "invents a value",
     .manual = "Intel SDM vol. 2A, CPUID, leaf 0AH", .covers = "kind:A7 peer:R23", .pmus = "kernel",
     .scope = SCOPE_ONE_CPU)
{
	struct pmu_io *io = &hardware_io;
	uint64_t before, after, marker;
	enum trap read, write;

	if (!lists_no_pmu(io))
		skip(tc, "this is no Intel CPU without a PMU");
	read = io->read(io, IA32_PMC(0), &before);
	marker = (before ^ BITS(15, 0)) & BITS(30, 0);
	write = io->write(io, IA32_PMC(0), marker);
	io->read(io, IA32_PMC(0), &after);
	io->write(io, IA32_PMC(0), before);
	fact(tc, "reading the first counter %s, and writing it %s",
	     read == TRAP_NONE ? "works" : "faults",
	     write != TRAP_NONE ? "faults"
	     : after == marker	? "works"
				: "is ignored");
	expect_that(tc, "any fault is #GP", read != TRAP_UNDEFINED && write != TRAP_UNDEFINED);
	if (write != TRAP_NONE || after != marker)
		expect_bits(tc, "the counter after a write that did not reach it", after, before);
}
