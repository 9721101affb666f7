#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "lib/memory.h"
#include "lib/random.h"

#define ARENA (1024 * KIB)

static _Alignas(PAGE_SIZE) uint8_t arena[ARENA];
static bool taken[ARENA];
static struct boot_info boot;

static void start_with_arena(void)
{
	boot = (struct boot_info){ 0 };
	machine.domain_range_count = 0;
	/* Overlapping, as firmware's maps can be. */
	boot_add_memory(&boot, (uintptr_t)arena + ARENA / 4, 3 * ARENA / 4);
	boot_add_memory(&boot, (uintptr_t)arena, ARENA / 2);
	memory_init(&boot, &machine);
}

static void no_byte_is_given_twice_or_from_a_hole(void **state)
{
	struct random random = { 1 };
	size_t given = 0;

	(void)state;
	start_with_arena();
	boot_reserve_memory(&boot, (uintptr_t)arena + 5000, 70000);
	memset(taken + 5000, true, 70000);
	for (unsigned int i = 0; i < 2000; i++) {
		size_t size = 1 + random_below(&random, 3000),
		       align = BIT(random_below(&random, 13));
		uint8_t *memory = memory_try_alloc(size, align, ANY_DOMAIN);

		if (!memory)
			continue;
		assert_int_equal((uintptr_t)memory % align, 0);
		assert_in_range(memory - arena, 0, ARENA - size);
		assert_null(memchr(taken + (memory - arena), true, size));
		memset(taken + (memory - arena), true, size);
		given += size;
	}
	assert_true(given > ARENA / 2);
	assert_null(memory_try_alloc(SIZE_MAX, 1, ANY_DOMAIN));
}

static void a_domain_serves_until_it_is_full(void **state)
{
	(void)state;
	start_with_arena();
	machine.domain_range[0] = (struct domain_range){ (uintptr_t)arena, ARENA / 2, 0 };
	machine.domain_range[1] =
		(struct domain_range){ (uintptr_t)arena + ARENA / 2, ARENA / 2, 1 };
	machine.domain_range_count = 2;
	assert_int_equal(memory_domain_of(memory_alloc(ARENA / 2, 1, 1)), 1);
	assert_int_equal(memory_domain_of(memory_alloc(64, 1, 1)), 0);
	assert_int_equal(memory_domain_of(memory_alloc(64, 1, 7)), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_byte_is_given_twice_or_from_a_hole),
		cmocka_unit_test(a_domain_serves_until_it_is_full),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
