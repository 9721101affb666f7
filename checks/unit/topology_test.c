#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "lib/memory.h"
#include "lib/random.h"
#include "lib/topology.h"

#define CPUS 40

static struct machine info;
static struct topology topology;

static void list_cpus(const uint64_t *ids, unsigned int count)
{
	memset(&info, 0, sizeof(info));
	for (unsigned int cpu = 0; cpu < count; cpu++)
		machine_add_cpu(&info, ids ? ids[cpu] : cpu)->enabled = true;
}

static void numbers_that_are_not_there_are_nothing(void **state)
{
	(void)state;
	list_cpus(NULL, 3);
	info.cpu[1].enabled = false;
	topology_init(&topology, &info);
	assert_true(topology_activate(&topology, 0, (struct cpu_place){ 0 }, 0));
	for (unsigned int i = 0; i < 5; i++) {
		unsigned int cpu = (unsigned int[]){ 1, 3, 7, CPU_LIMIT, UINT32_MAX }[i];

		assert_false(topology_activate(&topology, cpu, (struct cpu_place){ 0, 1 }, 0));
		assert_false(cpuset_has(&topology.present, cpu));
		assert_false(cpuset_has(&topology.primary, cpu));
	}
	assert_false(topology_activate(&topology, 0, (struct cpu_place){ 0 }, 0));
	assert_int_equal(topology.limit, 3);
	assert_int_equal(cpuset_count(&topology.active), 1);
}

/* CPUs come up in any order. The reference is a mask of CPUs for each of 4 by 4 cores. */
static void random_machines_match_a_plain_reference(void **state)
{
	struct random random = { 1 };

	(void)state;
	for (unsigned int round = 0; round < 300; round++) {
		uint64_t present = random_next(&random) & low_bits(CPUS), active = 0, primary = 0;
		uint64_t in_core[16] = { 0 }, packages = 0, types = 0;
		unsigned int most = 0;

		list_cpus(NULL, CPUS);
		for (unsigned int cpu = 0; cpu < CPUS; cpu++)
			info.cpu[cpu].enabled = present & BIT(cpu);
		topology_init(&topology, &info);
		for (unsigned int step = round % CPUS; step; step--) {
			unsigned int cpu = random_below(&random, CPUS),
				     core = random_below(&random, 16);
			unsigned int type = random_below(&random, 3);
			bool allowed = present & ~active & BIT(cpu);

			assert_int_equal(topology_activate(&topology, cpu,
							   (struct cpu_place){ core / 4, core % 4 },
							   type),
					 allowed);
			if (!allowed)
				continue;
			active |= BIT(cpu);
			in_core[core] |= BIT(cpu);
			packages |= BIT(core / 4);
			types |= BIT(type);
		}
		for (unsigned int core = 0; core < 16; core++) {
			primary |= in_core[core] & -in_core[core];
			most = MAX(most, count_bits(in_core[core]));
		}
		assert_int_equal(topology.active.word[0], active);
		assert_int_equal(topology.disabled.word[0], ~active & low_bits(CPUS));
		assert_int_equal(topology.primary.word[0], primary);
		assert_int_equal(topology.cores, count_bits(primary));
		assert_int_equal(topology.packages, count_bits(packages));
		assert_int_equal(topology.core_types, count_bits(types));
		assert_int_equal(topology.most_threads, most);
	}
}

static void ids_are_ranges_that_fit(void **state)
{
	char text[40];

	(void)state;
	list_cpus((const uint64_t[]){ 0, 1, 2, 4, 5, 0x100000000 }, 6);
	info.cpu[4].enabled = false;
	assert_string_equal(topology_format_ids(&info, text, sizeof(text)),
			    "0x0-0x2,0x4,0x100000000");
	assert_string_equal(topology_format_ids(&info, text, 16), "0x0-0x2,0x4...");
}

static void a_domain_without_room_borrows(void **state)
{
	static char ram[2][4 * PAGE_SIZE] __attribute__((aligned(PAGE_SIZE)));
	static struct boot_info boot;
	struct domain domain;

	(void)state;
	list_cpus(NULL, 2);
	info.cpu[1].domain = 7;
	info.domain_range[0] = (struct domain_range){ (uintptr_t)ram[0], sizeof(ram[0]), 0 };
	info.domain_range[1] = (struct domain_range){ (uintptr_t)ram[1], sizeof(ram[1]), 3 };
	info.domain_range_count = 2;
	boot_add_memory(&boot, (uintptr_t)ram, sizeof(ram));
	memory_init(&boot, &info);

	assert_int_equal(topology_next_domain(&info, 1), 3);
	assert_int_equal(topology_next_domain(&info, 4), 7);
	assert_int_equal(topology_next_domain(&info, 8), NO_DOMAIN);
	topology_describe_domain(&info, 7, &domain);
	assert_true(domain.cpus.word[0] == BIT(1) && !domain.memory);

	assert_int_equal(memory_domain_of(memory_try_alloc(3 * PAGE_SIZE, 1, 3)), 3);
	assert_int_equal(memory_domain_room(3), PAGE_SIZE);
	assert_int_equal(memory_domain_of(memory_try_alloc(2 * PAGE_SIZE, 1, 3)), 0);
	assert_int_equal(memory_domain_of(memory_try_alloc(PAGE_SIZE, 1, 7)), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_that_are_not_there_are_nothing),
		cmocka_unit_test(random_machines_match_a_plain_reference),
		cmocka_unit_test(ids_are_ranges_that_fit),
		cmocka_unit_test(a_domain_without_room_borrows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
