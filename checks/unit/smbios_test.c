#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "checks/unit/damage.h"
#include "checks/unit/fake_firmware.h"
#include "lib/smbios.h"

static struct machine found;

static void add_structure(uint8_t type, const char *maker, const char *product)
{
	uint8_t *structure = firmware_take(8);

	put(structure, 6, type | 8 << 8 | UINT64_C(0x0201) << 32);
	put_text(firmware_take(strlen(maker) + 1), maker);
	put_text(firmware_take(strlen(product) + 2), product);
}

static void build(unsigned int version, const char *product)
{
	firmware_reset();

	uint8_t *entry = firmware_take(31), *table = firmware_take(0);

	add_structure(0, "BIOS maker", "1.0");
	add_structure(1, " Maker  ", product);
	add_structure(2, "Board maker", "B450");
	put_text(entry, version == 3 ? "_SM3_\1\x18" : "_SM_\1\x1f");
	put(entry + (version == 3 ? 0x0c : 0x16), 2, firmware_take(0) - table);
	put(entry + (version == 3 ? 0x10 : 0x18), 4, physical(table));
	make_sum_zero(entry, version == 3 ? 24 : 31, version == 3 ? 5 : 4);
}

static const char *name(void)
{
	strcpy(found.name, "earlier");
	smbios_describe(&found, (void *)FIRMWARE_BASE);
	return found.name;
}

static void both_versions_give_the_name(void **state)
{
	(void)state;
	for (unsigned int version = 2; version <= 3; version++) {
		build(version, "Server 9");
		assert_string_equal(name(), "Maker Server 9");
		assert_true(smbios_is_entry(firmware, 32));
		assert_false(smbios_is_entry(firmware, 16));
		firmware[8]++;
		assert_false(smbios_is_entry(firmware, 32));
	}
}

static void templates_and_repeats_are_left_out(void **state)
{
	(void)state;
	build(3, "To Be Filled By O.E.M.");
	assert_string_equal(name(), "Board maker B450");
	build(3, "Maker One");
	assert_string_equal(name(), "Maker One");
}

static void names_are_short_and_printable(void **state)
{
	char product[200] = "a\n\xff";

	(void)state;
	memset(product + 3, 'x', 150);
	build(2, product);
	assert_memory_equal(name(), "Maker a??x", 10);
	assert_int_equal(strlen(found.name), sizeof(found.name) - 1);
	firmware[0] = 0;
	assert_string_equal(name(), "earlier");
}

static void random_damage_stays_in_bounds(void **state)
{
	struct random random = { 1 };

	(void)state;
	for (unsigned int round = 0; round < 50000; round++) {
		build(2 + round % 2, round % 3 ? "Server 9" : "Default string");
		damage(&random, firmware, firmware_used);
		for (const char *letter = name(); *letter; letter++)
			assert_in_range(*letter, ' ', '~');
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(both_versions_give_the_name),
		cmocka_unit_test(templates_and_repeats_are_left_out),
		cmocka_unit_test(names_are_short_and_printable),
		cmocka_unit_test(random_damage_stays_in_bounds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
