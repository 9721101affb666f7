/* A table or a buffer in lib/ that is full says so. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "lib/boot_info.h"
#include "lib/deferred_format.h"
#include "lib/machine.h"

static void a_full_machine_table_is_named(void **state)
{
	(void)state;
	for (unsigned int n = 0; n <= DOMAIN_RANGE_LIMIT; n++) {
		assert_int_equal(!machine.table_full[TABLE_UARTS], n <= UART_LIMIT);
		assert_int_equal(!machine.table_full[TABLE_REDISTRIBUTORS],
				 n <= REDISTRIBUTOR_LIMIT);
		assert_null(machine.table_full[TABLE_DOMAIN_RANGES]);
		machine_add_uart(&machine, &(struct uart){ .base = n });
		machine_add_redistributors(&machine, n * MIB, MIB);
		machine_add_domain_range(&machine, (struct domain_range){ n * MIB, MIB, n });
	}
	assert_string_equal(machine.table_full[TABLE_DOMAIN_RANGES],
			    "only the first 64 NUMA memory ranges are used");
}

static void dropped_memory_is_counted(void **state)
{
	static struct boot_info boot;

	(void)state;
	for (unsigned int n = 0; n < MEMORY_RANGE_LIMIT; n++)
		boot_add_memory(&boot, 4 * MIB * n, MIB);
	assert_int_equal(boot.memory_dropped, 0);
	boot_add_memory(&boot, 2 * MIB, PAGE_SIZE);
	assert_int_equal(boot.memory_dropped, PAGE_SIZE);
	boot_add_memory(&boot, 4096 * MIB, 2 * MIB);
	assert_int_equal(boot.memory_dropped, PAGE_SIZE + MIB);
}

static void a_text_that_is_cut_ends_in_dots(void **state)
{
	struct deferred_format deferred = { 0 };
	char text[32];

	(void)state;
	deferred_format_set(&deferred, "%u events", 12);
	assert_string_equal(deferred_format_print(&deferred, text, 10), "12 events");
	assert_string_equal(deferred_format_print(&deferred, text, 9), "12 ev...");
	deferred_format_set(&deferred, "%s", "instructions");
	assert_string_equal(deferred_format_print(&deferred, text, 9), "instr...");
	deferred_format_set(&deferred, "%u %u %u %u %u %u %u", 1, 2, 3, 4, 5, 6, 7);
	assert_string_equal(deferred_format_print(&deferred, text, sizeof(text)),
			    "1 2 3 4 5 6 ...");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_full_machine_table_is_named),
		cmocka_unit_test(dropped_memory_is_counted),
		cmocka_unit_test(a_text_that_is_cut_ends_in_dots),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
