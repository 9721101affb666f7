#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "checks/unit/damage.h"
#include "checks/unit/fake_firmware.h"
#include "lib/acpi/acpi.h"

#define HEADER 36
#define SLOTS  8

static struct machine found;
static struct cpu_place places[CPU_LIMIT];
static uint8_t *rsdp, *root, *table;
static size_t pointer_size;

static size_t length_of(const uint8_t *of)
{
	return of[4] | of[5] << 8;
}

static void unlisted_table(const char *signature, size_t size)
{
	table = firmware_take(size);
	put_text(table, signature);
	put(table + 4, 4, size);
}

static void begin(unsigned int revision)
{
	firmware_reset();
	pointer_size = revision ? 8 : 4;
	rsdp = firmware_take(revision ? 36 : 20);
	unlisted_table(revision ? "XSDT" : "RSDT", HEADER);
	root = table;
	firmware_take(SLOTS * pointer_size);
	put_text(rsdp, "RSD PTR ");
	rsdp[15] = revision;
	put(rsdp + (revision ? 24 : 16), pointer_size, physical(root));
	make_sum_zero(rsdp, 20, 8);
}

static void add_table(const char *signature, size_t size)
{
	unlisted_table(signature, size);
	put(root + length_of(root), pointer_size, physical(table));
	put(root + 4, 4, length_of(root) + pointer_size);
}

/* Fields are triples of offset, width and value. */
#define FIELDS(...)            \
	(const uint64_t[])     \
	{                      \
		__VA_ARGS__, 0 \
	}

static void set(uint8_t *at, const uint64_t *field)
{
	for (; field[0]; field += 3)
		put(at + field[0], field[1], field[2]);
}

static size_t add_entry(uint8_t type, uint8_t size, const uint64_t *fields)
{
	uint8_t *entry = firmware_take(size);

	entry[0] = type;
	entry[1] = size;
	set(entry, fields);
	put(table + 4, 4, length_of(table) + size);
	return entry - table;
}

static const char *describe(void)
{
	memset(&found, 0, sizeof(found));
	memset(places, 0, 8 * sizeof(places[0]));

	const char *problem = acpi_describe(&found, (void *)physical(rsdp));

	acpi_place_cpus(&found, (void *)physical(rsdp), places);
	return problem;
}

static void build_pc(void)
{
	static const uint8_t aml[] = "_S5_\x08\\_S5_\x12\x08\x04\x0a\x07\x01\x00";

	begin(0);
	unlisted_table("DSDT", HEADER + sizeof(aml));
	memcpy(table + HEADER, aml, sizeof(aml));

	uint64_t dsdt = physical(table);

	add_table("FACP", 129);
	set(table, FIELDS(40, 4, dsdt, 64, 4, 0x604, 76, 4, 0x608, 112, 4, 0x400, 116, 1, 1, 120, 8,
			  0xcf9, 128, 1, 6));
	add_table("HPET", 56);
	set(table, FIELDS(44, 8, 0xfed00000));
	add_table("SRAT", 48);
	add_entry(0, 16, FIELDS(2, 1, 1, 3, 1, 4, 4, 4, 1, 9, 3, 2));
	add_entry(0, 16, FIELDS(2, 1, 9, 3, 1, 4));
	add_entry(2, 24, FIELDS(4, 4, 3, 8, 4, 0x1234, 12, 4, 1));
	add_entry(1, 40, FIELDS(2, 4, 3, 8, 8, 0x100000000, 16, 8, 0x1000, 28, 4, 1));
	add_entry(1, 40, FIELDS(2, 4, 5, 16, 8, 0x1000));
	add_table("APIC", 44);
	add_entry(0, 8, FIELDS(3, 1, 4));
	add_entry(0, 8, FIELDS(3, 1, 4, 4, 4, 1));
	add_entry(0, 8, FIELDS(3, 1, 4));
	add_entry(0, 8, FIELDS(3, 1, 0xff, 4, 4, 1));
	add_entry(0, 8, FIELDS(3, 1, 6, 4, 4, 2)); /* only capable of coming online */
	add_entry(9, 16, FIELDS(4, 4, 4, 8, 4, 1));
	add_entry(9, 16, FIELDS(4, 4, 0xffffffff));
	add_entry(9, 16, FIELDS(4, 4, 0x1234, 8, 4, 1));
}

static void build_arm_server(void)
{
	begin(2);
	add_table("FACP", 276);
	set(table, FIELDS(76, 4, 0x608, 112, 4, 0x100000, 129, 2, 3));
	add_table("GTDT", 96);
	set(table, FIELDS(64, 4, 27, 72, 4, 26));
	add_table("APIC", 44);
	add_entry(0xc, 24, FIELDS(8, 8, 0x8000000));
	add_entry(0xe, 16, FIELDS(4, 8, 0x80a0000, 12, 4, 0x60000));
	add_entry(0xb, 80, FIELDS(8, 4, 7, 12, 4, 1, 20, 4, 23, 68, 8, 0x100000000));
	add_entry(0xb, 80, FIELDS(8, 4, 8, 12, 4, 3, 20, 4, 90, 68, 8, 0x100000001));
	add_entry(0xb, 80, FIELDS(8, 4, 0, 12, 4, 1, 68, 8, 0x100));
	add_table("SRAT", 48);
	add_entry(3, 18, FIELDS(2, 4, 1, 6, 4, 8, 10, 4, 1));
	add_table("PPTT", HEADER);

	size_t package = add_entry(0, 20, FIELDS(4, 4, 3));
	size_t core = add_entry(0, 20, FIELDS(8, 4, package));

	add_entry(0, 20, FIELDS(4, 4, 6, 8, 4, core, 12, 4, 7));
	add_entry(0, 20, FIELDS(4, 4, 6, 8, 4, core, 12, 4, 8));
	add_entry(0, 20, FIELDS(4, 4, 2, 8, 4, package));
	add_table("SPCR", 80);
	set(table, FIELDS(8, 1, 2, 36, 1, 3, 44, 8, 0x9000000, 58, 1, 7));
}

static void a_pc_lists_each_cpu_once(void **state)
{
	(void)state;
	build_pc();
	assert_null(describe());
	assert_int_equal(found.cpu_count, 3);
	assert_true(found.cpu[0].id == 4 && found.cpu[0].enabled && found.cpu[0].domain == 0x201);
	assert_true(found.cpu[1].id == 6 && !found.cpu[1].enabled);
	assert_true(found.cpu[2].id == 0x1234 && found.cpu[2].enabled && found.cpu[2].domain == 3);
	assert_int_equal(found.domain_range_count, 1);
	assert_int_equal(found.domain_range[0].base, 0x100000000);
}

static void a_pc_has_timers_and_ways_to_stop(void **state)
{
	(void)state;
	build_pc();
	describe();
	assert_true(found.pm_timer.is_port && found.pm_timer.address == 0x608);
	assert_true(found.reset.is_port && found.reset.address == 0xcf9 && found.reset_value == 6);
	assert_true(found.can_sleep && found.sleep_type_a == 7 && found.sleep_type_b == 1);
	assert_int_equal(found.hpet, 0xfed00000);
	assert_int_equal(found.psci, PSCI_NONE);
}

static void soft_off_may_be_in_any_ssdt(void **state)
{
	static const uint8_t aml[] = "\x08_S5_\x12\x08\x04\x0a\x02\x0a\x02\x00\x00";

	(void)state;
	begin(0);
	add_table("SSDT", HEADER + 8);
	add_table("FACP", 129);
	set(table, FIELDS(64, 4, 0x604));
	describe();
	assert_false(found.can_sleep);
	add_table("SSDT", HEADER + sizeof(aml));
	memcpy(table + HEADER, aml, sizeof(aml));
	add_table("SSDT", HEADER + 8);
	describe();
	assert_true(found.can_sleep && found.sleep_type_a == 2 && found.sleep_type_b == 2);
}

static void the_gtdt_names_the_non_secure_watchdog(void **state)
{
	(void)state;
	begin(2);
	add_table("GTDT", 96);
	set(table, FIELDS(88, 4, 0xffffffff, 92, 4, 96));
	add_entry(0, 60, FIELDS(12, 8, 0x1000));
	add_entry(1, 28, FIELDS(4, 8, 0x2000, 12, 8, 0x3000, 24, 4, 4));
	add_entry(1, 28, FIELDS(4, 8, 0x4000, 12, 8, 0x5000));
	describe();
	assert_int_equal(found.watchdog_count, 1);
	assert_true(found.watchdog[0].kind == WATCHDOG_SBSA && found.watchdog[0].base == 0x5000);
}

static void an_arm_server_is_described(void **state)
{
	(void)state;
	build_arm_server();
	assert_null(describe());
	assert_true(found.gic.version == 3 && found.gic.distributor == 0x8000000);
	assert_int_equal(found.gic.redistributors[0].size, 0x60000);
	assert_true(found.psci == PSCI_HVC && !found.pm_timer.address);
	assert_true(found.virtual_timer_line == 27 && found.hypervisor_timer_line == 26);
	assert_true(found.cpu[0].pmu_line == 23 && !found.cpu[0].pmu_line_is_edge);
	assert_true(found.cpu[1].pmu_line == 90 && found.cpu[1].pmu_line_is_edge);
	assert_true(found.cpu[1].id == 0x100000001 && found.cpu[1].domain == 1);
	assert_true(found.uart[0].kind == UART_PL011 && found.uart[0].baud == 115200);
	assert_true(places[0].core && places[0].core == places[1].core);
	assert_true(places[2].core && places[2].core != places[0].core);
	assert_true(places[2].package && places[2].package == places[0].package);
}

static void spcr_names_each_kind_of_uart(void **state)
{
	static const struct {
		uint8_t type, space, bits, access_size;
		enum uart_kind kind;
		unsigned int shift, access;
	} cases[] = {
		{ 0, 1, 8, 1, UART_16550_PORT, 0, 1 },
		{ 1, 0, 8, 0, UART_16550_MEMORY, 0, 1 },
		{ 0x12, 0, 32, 3, UART_16550_MEMORY, 2, 4 },
		{ 0x12, 0, 32, 1, UART_16550_MEMORY, 2, 1 },
		{ 0, 0, 8, 2, UART_16550_MEMORY, 1, 2 },
		{ 0xd, 0, 32, 3, UART_SBSA, 0, 4 },
		{ 0xe, 0, 32, 1, UART_SBSA, 0, 4 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		begin(2);
		add_table("SPCR", 88);
		set(table, FIELDS(8, 1, 4, 36, 1, cases[i].type, 40, 1, cases[i].space, 41, 1,
				  cases[i].bits, 43, 1, cases[i].access_size, 44, 8, 0x2f8, 58, 1,
				  3, 76, 4, 48000000, 80, 4, 1500000));
		assert_non_null(strstr(describe(), "MADT"));
		assert_int_equal(found.uart_count, 1);
		assert_int_equal(found.uart[0].kind, cases[i].kind);
		assert_int_equal(found.uart[0].shift, cases[i].shift);
		assert_int_equal(found.uart[0].access, cases[i].access);
		assert_true(found.uart[0].clock_hz == 48000000 && found.uart[0].baud == 1500000);
	}
	table[36] = 0x11;
	describe();
	assert_int_equal(found.uart_count, 0);
}

static void damage_is_named_or_passed_over(void **state)
{
	(void)state;
	assert_non_null(strstr(acpi_describe(&found, NULL), "no ACPI"));
	build_pc();
	rsdp[8]++;
	assert_non_null(strstr(describe(), "damaged"));
	build_pc();
	table[length_of(table) - 15] = 0; /* the last entry's length */
	assert_null(describe());
	assert_int_equal(found.cpu_count, 2);
}

static void random_damage_stays_in_bounds(void **state)
{
	struct random random = { 1 };
	unsigned int accepted = 0;

	(void)state;
	for (unsigned int round = 0; round < 10000; round++) {
		(round % 2 ? build_pc : build_arm_server)();
		damage(&random, firmware, firmware_used);
		accepted += !describe();
		assert_in_range(found.cpu_count, 0, 8);
		if (found.uart_count)
			assert_in_range(found.uart[0].access, 1, 4);
	}
	assert_in_range(accepted, 5000, 9999);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_pc_lists_each_cpu_once),
		cmocka_unit_test(a_pc_has_timers_and_ways_to_stop),
		cmocka_unit_test(soft_off_may_be_in_any_ssdt),
		cmocka_unit_test(the_gtdt_names_the_non_secure_watchdog),
		cmocka_unit_test(an_arm_server_is_described),
		cmocka_unit_test(spcr_names_each_kind_of_uart),
		cmocka_unit_test(damage_is_named_or_passed_over),
		cmocka_unit_test(random_damage_stays_in_bounds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
