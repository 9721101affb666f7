#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "boot/x86_64/linux_info.h"
#include "boot/x86_64/multiboot_info.h"
#include "boot/x86_64/protocols.h"
#include "boot/x86_64/pvh_info.h"
#include "lib/random.h"

#define GIB (1024 * MIB)

enum { INFO = 0x1000, MAP = 0x1200, COMMAND = 0x1300, MODULES = 0x1340, INFO_END = 0x1400 };
enum { MODULE = 0, MODULE_SIZE = 6, RSDP = 0xf0010 };

static uint8_t ram[MIB + 4 * KIB];
static const struct memory_range kernel = { 2 * MIB, MIB };
static struct boot_info boot;
static uint64_t ram_end;

/* Unsorted, overlapping, with a hole below 4 GiB and a reserved range far above all RAM. */
static const uint64_t map[][3] = {
	{ 4 * GIB, 4 * GIB, 1 },   { 8 * MIB, MIB, 2 }, { 0, 0x9f000, 1 },
	{ MIB, 2 * GIB - MIB, 1 }, { 8 * GIB, MIB, 3 }, { 1012 * GIB, 12 * GIB, 2 },
};

static size_t put(size_t at, const void *bytes, size_t size)
{
	memcpy(ram + at, bytes, size);
	return at + size;
}

#define PUT32(at, ...) put(at, (uint32_t[]){ __VA_ARGS__ }, sizeof((uint32_t[]){ __VA_ARGS__ }))

static void write_v1(void)
{
	size_t at = MAP;

	for (size_t n = 0; n < ARRAY_SIZE(map); n++)
		at = put(PUT32(at, 20), map[n], 20);
	PUT32(INFO, 0x4c, 0, 0, 0, COMMAND, 1, MODULES, 0, 0, 0, 0, at - MAP, MAP);
	put(COMMAND, "list", 5);
	PUT32(MODULES, MODULE, MODULE + MODULE_SIZE);
}

static void write_v2(void)
{
	size_t at = put(PUT32(INFO + 8, 1, 13), "list\0\0\0", 8);

	at = PUT32(at, 3, 17, MODULE, MODULE + MODULE_SIZE, 0, 0);
	at = PUT32(at, 8, 38, 0, 0x40, 4352, 1024, 768, 0x0120, 0x08080810, 0x0800);
	at = put(PUT32(at, 6, 16 + sizeof(map), sizeof(map[0]), 0), map, sizeof(map));
	PUT32(INFO, PUT32(at, 0, 8) - INFO, 0);
}

static void write_pvh(void)
{
	PUT32(INFO, 0x336ec578, 1, 0, 1, MODULES, 0, COMMAND, 0, RSDP, 0, MAP, 0, ARRAY_SIZE(map));
	put(MAP, map, sizeof(map));
	put(COMMAND, "list", 5);
	PUT32(MODULES, MODULE, 0, MODULE_SIZE, 0);
}

/* The map's last entry is in setup_data, and the screen is as efifb describes one. */
static void write_linux(void)
{
	const size_t last = ARRAY_SIZE(map) - 1;

	for (size_t n = 0; n < last; n++)
		put(INFO + 0x2d0 + 20 * n, map[last - n], 20);
	ram[INFO + 0x1e8] = last;
	put(PUT32(INFO + 0x380, 0, 0, 1, 20), map[0], 20);
	PUT32(INFO + 0x250, INFO + 0x380);
	PUT32(INFO + 0x218, MODULE, MODULE_SIZE, 0, 0, INFO + 0x3c0);
	put(INFO + 0x3c0, "list", 5);
	PUT32(INFO + 0x70, RSDP);
	PUT32(INFO + 0x0c, 0x70 << 24, 1024 << 16, 32 << 16 | 768, 0, 0, 0, 0x10080000 | 4352,
	      0x00080808);
	PUT32(INFO + 0x36, 2, 0x40);
}

static void parse(uint32_t magic)
{
	const struct physical_memory memory = { .offset = (uintptr_t)ram, .size = sizeof(ram) };
	struct loader_data data = { .boot = &boot, .memory = &memory };

	memset(&boot, 0, sizeof(boot));
	if (magic == PROTOCOL_PVH)
		pvh_parse(&data, INFO);
	else if (magic == PROTOCOL_LINUX)
		linux_parse(&data, INFO);
	else
		multiboot_parse(&data, magic, INFO);
	loader_finish(&data, kernel);
	ram_end = data.ram_end;
}

static bool overlaps_free(uint64_t base, uint64_t size)
{
	for (unsigned int n = 0; n < boot.memory_ranges; n++)
		if (base < boot.memory[n].base + boot.memory[n].size &&
		    boot.memory[n].base < base + size)
			return true;
	return false;
}

static int clear(void **state)
{
	(void)state;
	memset(ram, 0, sizeof(ram));
	put(MODULE, "x2apic", MODULE_SIZE);
	return 0;
}

static void expect_the_sample(void)
{
	assert_null(boot.error);
	assert_string_equal(boot.command_line, "list");
	assert_memory_equal(boot.file[0].bytes, "x2apic", MODULE_SIZE);
	assert_int_equal(boot.file[0].size, MODULE_SIZE);
	assert_int_equal(ram_end, 8 * GIB + MIB);
	assert_int_equal(boot.low_page, 0x2000);
	assert_true(overlaps_free(8 * GIB - 1, 1) && overlaps_free(3 * MIB, 1));
	assert_false(overlaps_free(0, MIB));
	assert_false(overlaps_free(kernel.base, kernel.size));
	assert_false(overlaps_free(8 * MIB, MIB) || overlaps_free(2 * GIB, 2 * GIB));
}

static void version_1_with_a_bios(void **state)
{
	(void)state;
	write_v1();
	put(RSDP - 16, "RSD PTR ", 8); /* with a wrong checksum */
	put(RSDP, "RSD PTR \xe1", 9);
	ram[0x449] = 3;
	parse(MULTIBOOT1_LOADER_MAGIC);
	expect_the_sample();
	assert_ptr_equal(boot.acpi_rsdp, ram + RSDP);
	assert_int_equal(boot.display.kind, DISPLAY_VGA_TEXT);
}

static void version_2_with_a_framebuffer_above_4_gib(void **state)
{
	(void)state;
	write_v2();
	parse(MULTIBOOT2_LOADER_MAGIC);
	expect_the_sample();
	assert_int_equal(boot.display.base, 256 * GIB);
	assert_int_equal(boot.display.stride, 4352);
	assert_int_equal(boot.display.red_mask, 0xff0000);
	assert_int_equal(boot.display.blue_mask, 0xff);
}

static void pvh(void **state)
{
	(void)state;
	write_pvh();
	parse(PROTOCOL_PVH);
	expect_the_sample();
	assert_ptr_equal(boot.acpi_rsdp, ram + RSDP);
}

static void zero_page(void **state)
{
	(void)state;
	write_linux();
	parse(PROTOCOL_LINUX);
	expect_the_sample();
	assert_ptr_equal(boot.acpi_rsdp, ram + RSDP);
	assert_int_equal(boot.display.base, 256 * GIB);
	assert_int_equal(boot.display.height, 768);
	assert_int_equal(boot.display.stride, 4352);
	assert_int_equal(boot.display.red_mask, 0xff0000);
	assert_int_equal(boot.display.blue_mask, 0xff);
}

static void nonsense_is_named(void **state)
{
	(void)state;
	parse(0);
	assert_non_null(strstr(boot.error, "neither"));
	parse(MULTIBOOT1_LOADER_MAGIC);
	assert_non_null(strstr(boot.error, "no free memory"));
	write_v2();
	PUT32(INFO + 12, 0);
	parse(MULTIBOOT2_LOADER_MAGIC);
	assert_non_null(strstr(boot.error, "bad size"));
}

static void expect_inside(const void *pointer, size_t size)
{
	if (pointer)
		assert_in_range((uintptr_t)pointer, (uintptr_t)ram,
				(uintptr_t)ram + sizeof(ram) - size);
}

static void damaged_structures_stay_in_bounds(void **state)
{
	static const uint32_t telling[] = {
		0, 1, 8, 12, 13, 15, INFO, sizeof(ram) - 1, UINT32_MAX
	};
	static void (*const writers[])(void) = { write_v1, write_v2, write_pvh, write_linux };
	static const uint32_t protocols[] = { MULTIBOOT1_LOADER_MAGIC, MULTIBOOT2_LOADER_MAGIC,
					      PROTOCOL_PVH, PROTOCOL_LINUX };
	struct random random = { 1 };

	(void)state;
	for (unsigned int trial = 0; trial < 4000; trial++) {
		memset(ram + INFO, 0, INFO_END - INFO);
		writers[trial % 4]();
		for (uint64_t n = random_below(&random, 24); n--;)
			PUT32(INFO + 4 * random_below(&random, (INFO_END - INFO) / 4 >> n % 3),
			      n % 2 ? telling[random_below(&random, ARRAY_SIZE(telling))]
				    : (uint32_t)random_next(&random));
		parse(protocols[trial % 4]);
		expect_inside(boot.command_line, boot.command_line ? strlen(boot.command_line) : 0);
		expect_inside(boot.acpi_rsdp, 1);
		assert_false(overlaps_free(kernel.base, kernel.size) || overlaps_free(0, MIB));
		assert_true(boot.memory_ranges || boot.error);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(version_1_with_a_bios, clear),
		cmocka_unit_test_setup(version_2_with_a_framebuffer_above_4_gib, clear),
		cmocka_unit_test_setup(pvh, clear),
		cmocka_unit_test_setup(zero_page, clear),
		cmocka_unit_test_setup(nonsense_is_named, clear),
		cmocka_unit_test_setup(damaged_structures_stay_in_bounds, clear),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
