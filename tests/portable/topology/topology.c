/* The CPUs that the firmware lists are there, and each has memory of its own domain. */
#include "kernel/report/topology.h"

#include "kernel/cpus.h"
#include "kernel/runner/test.h"
#include "lib/memory.h"

#define MANUAL "ACPI Specification, the MADT and the SRAT; Devicetree Specification, the cpus node"

TEST(topology, started, .rule = "Each CPU that the firmware lists as enabled starts when asked to",
     .ground = GROUND_MANUAL, .manual = MANUAL, .pmus = "kernel", .scope = SCOPE_ONE_CPU,
     .judges_cpus = true)
{
	unsigned int failed = 0;

	for_each_cpu(cpu, &topology.present)
		if (cpus_start_failure(cpu) && !failed++)
			case_detail(tc, "the first is CPU %u, with id 0x%llx: %s", cpu,
				    (unsigned long long)machine.cpu[cpu].id,
				    cpus_start_failure(cpu));
	expect_equal(tc, "CPUs that did not start", failed, 0);
}

TEST(topology, place,
     .rule = "Each CPU stays in its core and keeps its type, and its core has one primary thread",
     .ground = GROUND_MANUAL, .manual = MANUAL, .pmus = "kernel")
{
	struct cpu_identity now;
	struct cpuset siblings;
	unsigned int primaries = 0;

	cpu_identify(&now);
	expect_that(tc, "the CPU is active", cpuset_has(&topology.active, tc->cpu));
	expect_equal(tc, "the CPU's package, against that at start-up", now.package,
		     topology.place[tc->cpu].package);
	expect_equal(tc, "the CPU's core, against that at start-up", now.core,
		     topology.place[tc->cpu].core);
	expect_bits(tc, "the CPU's core type, against that at start-up", now.core_type,
		    topology.core_type[tc->cpu]);

	topology_siblings(&topology, tc->cpu, &siblings);
	for_each_cpu(sibling, &siblings)
		primaries += cpuset_has(&topology.primary, sibling);
	expect_equal(tc, "primary threads of its core", primaries, 1);
}

TEST(topology, local_memory,
     .rule = "A CPU's memory comes from its own NUMA domain, if that has any",
     .ground = GROUND_GROSS, .manual = MANUAL, .pmus = "kernel")
{
	uint32_t own = machine.cpu[tc->cpu].domain;
	uint32_t used = memory_domain_of(case_scratch(tc, PAGE_SIZE));

	if (!machine.domain_range_count)
		case_skip(tc, "the firmware describes no NUMA domains");
	/* Nothing is ever freed, so room now means that there was room then. */
	if (memory_domain_room(own) < MIB) {
		note_fact(tc, "domain %u has no free memory, so its CPUs use another's",
			  (unsigned int)own);
		case_skip(tc, "this CPU's domain has no free memory");
	}
	expect_equal(tc, "domain of the CPU's buffer", used, own);
	/* The boot CPU's stack is in the kernel's image. */
	if (tc->cpu)
		expect_equal(tc, "domain of the CPU's stack", memory_domain_of(&own), own);
}
