#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include <libfdt.h>
#include <stdio.h>

#include "checks/unit/damage.h"
#include "lib/fdt/device_tree.h"

#define CELLS(...) \
	(const uint32_t[]){ __VA_ARGS__ }, ARRAY_SIZE(((const uint32_t[]){ __VA_ARGS__ }))
#define SPI(n) 0, n, 4, 0
#define PPI(n) 1, n, 4, 0

static uint64_t tree[1024];
static struct machine found;

static int load_board(void **state)
{
	FILE *file = fopen("build/checks/board.dtb", "rb");

	(void)state;
	assert_non_null(file);
	assert_true(fread(tree, 1, sizeof(tree), file) > 0);
	fclose(file);
	return fdt_open_into(tree, tree, sizeof(tree));
}

static void set_cells(const char *path, const char *name, const uint32_t *cells, size_t count)
{
	assert_int_equal(fdt_setprop(tree, fdt_path_offset(tree, path), name, "", 0), 0);
	for (size_t i = 0; i < count; i++)
		fdt_appendprop_u32(tree, fdt_path_offset(tree, path), name, cells[i]);
}

static void set_text(const char *path, const char *name, const char *text)
{
	assert_int_equal(fdt_setprop_string(tree, fdt_path_offset(tree, path), name, text), 0);
}

static const char *describe(void)
{
	memset(&found, 0, sizeof(found));
	return device_tree_describe(&found, tree);
}

static void expect_lines(uint32_t first, uint32_t second, uint32_t third, const char *problem)
{
	assert_null(describe());
	assert_int_equal(found.cpu[0].pmu_line, first);
	assert_int_equal(found.cpu[1].pmu_line, second);
	assert_int_equal(found.cpu[2].pmu_line, third);
	if (problem)
		assert_true(found.pmu_line_problem && strstr(found.pmu_line_problem, problem));
	else
		assert_null(found.pmu_line_problem);
}

static void free_memory_leaves_out_what_is_reserved(void **state)
{
	static struct boot_info boot;
	uint64_t total = 0;

	(void)state;
	device_tree_read_boot(&boot, tree);
	for (unsigned int i = 0; i < boot.memory_ranges; i++)
		total += boot.memory[i].size;
	assert_int_equal(total, 0x400000 - 0x1000 - 0x1000 - 0x10000 - 0x2000);
	assert_string_equal(boot.command_line, "run=kernel.*");
	assert_true(boot.file[0].bytes == (void *)0x80100000 && boot.file[0].size == 0x1000);
	assert_true(boot.display.base == 0x110000000 && boot.display.green_mask == 0x7e0);
}

static void the_board_is_described(void **state)
{
	struct cpu_place places[4] = { 0 };

	(void)state;
	assert_null(describe());
	assert_string_equal(found.name, "Made-up board");
	assert_true(found.cpu_count == 4 && found.cpu[2].enabled && !found.cpu[3].enabled);
	assert_true(found.cpu[2].id == 0x100000100 && found.cpu[2].release_address == 0x800000d8);
	assert_true(found.cpu[2].domain == 1 && found.domain_range[1].base == 0x200000000);
	assert_true(found.psci == PSCI_SMC && found.gic.version == 3);
	assert_true(found.gic.distributor == 0x100010000 && found.gic.redistributor_count == 2);
	assert_int_equal(found.gic.redistributor_stride, 0x30000);
	assert_true(found.virtual_timer_line == 27 && found.hypervisor_timer_line == 26);

	device_tree_place_cpus(&found, tree, places);
	assert_true(places[0].core && places[0].core == places[1].core && !places[3].core);
	assert_true(places[2].core != places[0].core && places[2].package != places[0].package);
}

static void the_console_follows_stdout_path(void **state)
{
	static const char *const elsewhere[] = { "/soc/serial@1000", "nothing:", "loop", "" };
	const struct uart *uart = &found.uart[0];

	(void)state;
	describe();
	assert_true(found.uart_count == 2 && uart->kind == UART_16550_MEMORY && !uart->is_spare);
	assert_true(uart[1].is_spare && uart[1].kind == UART_PL011 && uart[1].unit == 0);
	assert_true(uart->base == 0x100002000 && uart->shift == 2 && uart->access == 4);
	assert_true(uart->clock_hz == 24000000 && uart->baud == 1500000 && uart->unit == 2);
	for (size_t i = 0; i < ARRAY_SIZE(elsewhere); i++) {
		set_text("/chosen", "stdout-path", elsewhere[i]);
		describe();
		assert_true(uart->kind == UART_PL011 && uart->base == 0x100001000 &&
			    !uart->is_spare);
	}
	set_text("/soc", "status", "disabled");
	describe();
	assert_true(!found.uart_count && !found.gic.version);
}

static void remove_property(const char *path, const char *name)
{
	assert_int_equal(fdt_delprop(tree, fdt_path_offset(tree, path), name), 0);
}

static void expect_no_console(const char *problem)
{
	assert_null(describe());
	assert_true(found.console_problem && strstr(found.console_problem, problem));
	for (unsigned int i = 0; i < found.uart_count; i++)
		assert_true(found.uart[i].is_spare);
}

static void no_other_uart_stands_in_for_the_console(void **state)
{
	(void)state;
	set_cells("/soc/serial@2000", "reg-io-width", CELLS(8));
	expect_no_console("register layout");
	set_text("/soc/serial@2000", "compatible", "maker,uart");
	expect_no_console("cannot drive");
	set_text("/soc/serial@2000", "status", "disabled");
	expect_no_console("disabled");
	set_text("/chosen", "stdout-path", "/soc/isa/serial@2f8");
	expect_no_console("no address in memory");
	assert_int_equal(fdt_setprop(tree, fdt_path_offset(tree, "/soc/isa"), "ranges", "", 0), 0);
	describe();
	assert_int_equal(found.uart[0].base, 0x1000002f8);
}

static void without_stdout_path_the_choice_must_be_clear(void **state)
{
	(void)state;
	remove_property("/chosen", "stdout-path");
	remove_property("/aliases", "serial0");
	expect_no_console("names no console");
	assert_true(fdt_add_subnode(tree, fdt_path_offset(tree, "/soc/serial@1000"), "bluetooth") >
		    0);
	describe();
	assert_true(found.uart[0].base == 0x100002000 && found.uart[0].unit == 2);
	assert_false(found.uart[0].is_spare);
	set_text("/chosen", "linux,stdout-path", "/soc/serial@1000:9600");
	describe();
	assert_true(found.uart[0].base == 0x100001000 && found.uart[0].baud == 9600);
}

static void each_binding_has_its_own_defaults(void **state)
{
	static const struct {
		const char *compatible;
		enum uart_kind kind;
		unsigned int shift, access, clock_hz;
	} cases[] = {
		{ "ns16550a", UART_16550_MEMORY, 0, 1, 24000000 },
		{ "brcm,bcm2835-aux-uart", UART_16550_MINI, 2, 4, 0 },
		{ "mediatek,mt6577-uart", UART_16550_MEMORY, 2, 4, 0 },
		{ "nvidia,tegra20-uart", UART_16550_MEMORY, 2, 4, 0 },
		{ "ti,am654-uart", UART_16550_MEMORY, 2, 1, 0 },
		{ "fsl,imx6q-uart", UART_IMX, 0, 4, 0 },
		{ "fsl,imx8qxp-lpuart", UART_LPUART_IMX, 0, 4, 0 },
		{ "fsl,ls1028a-lpuart", UART_LPUART, 0, 4, 0 },
		{ "amlogic,meson-ao-uart", UART_MESON, 0, 4, 0 },
		{ "cdns,uart-r1p12", UART_CADENCE, 0, 4, 0 },
		{ "marvell,armada-3700-uart", UART_ARMADA, 0, 4, 0 },
		{ "samsung,exynos850-uart", UART_SAMSUNG, 0, 1, 0 },
		{ "google,gs101-uart", UART_SAMSUNG, 0, 4, 0 },
		{ "renesas,scif", UART_SCIF, 0, 1, 0 },
		{ "renesas,scif-r9a07g044", UART_SCIF_RZ, 0, 1, 0 },
		{ "qcom,geni-debug-uart", UART_GENI, 0, 4, 0 },
		{ "qcom,msm-uartdm-v1.4", UART_UARTDM, 0, 4, 0 },
	};
	const struct uart *uart = &found.uart[0];

	(void)state;
	remove_property("/soc/serial@2000", "reg-shift");
	remove_property("/soc/serial@2000", "reg-io-width");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		set_text("/soc/serial@2000", "compatible", cases[i].compatible);
		describe();
		assert_true(uart->base == 0x100002000 && uart->kind == cases[i].kind);
		assert_true(uart->shift == cases[i].shift && uart->access == cases[i].access);
		assert_int_equal(uart->clock_hz, cases[i].clock_hz);
	}
}

static void lines_pass_through_stacked_controllers(void **state)
{
	const struct machine_cpu *cpu = found.cpu;

	(void)state;
	set_text("/pmu-big", "status", "disabled");
	set_cells("/pmu-little", "interrupts", CELLS(0, 8, 8, 0, SPI(73)));
	set_cells("/pmu-little", "interrupt-parent", CELLS(3));
	expect_lines(40, 105, 0, NULL);
	assert_true(cpu[0].stacked_kind == STACKED_MEDIATEK_LOW &&
		    cpu[0].stacked_address == 0x100006000);
	assert_true(cpu[1].stacked_kind == STACKED_MEDIATEK_HIGH &&
		    cpu[1].stacked_address == 0x100007004);

	/* This one has no registers for a third group of 32 lines. */
	set_text("/soc/stacked", "compatible", "nvidia,tegra210-ictlr");
	expect_lines(0, 0, 0, "of the GIC");
	set_cells("/pmu-little", "interrupts", CELLS(SPI(8), SPI(40)));
	expect_lines(40, 72, 0, NULL);
	assert_true(cpu[1].stacked_kind == STACKED_TEGRA && cpu[1].stacked_address == 0x100007000);

	set_cells("/soc/stacked", "interrupt-parent", CELLS(3));
	expect_lines(0, 0, 0, "of the GIC");
	set_cells("/soc/stacked", "interrupt-parent", CELLS(1));
	set_text("/soc/stacked", "compatible", "maker,crossbar");
	expect_lines(0, 0, 0, "of the GIC");
}

static void only_watchdogs_in_memory_can_be_stopped(void **state)
{
	const struct board_watchdog *watchdog = found.watchdog;

	(void)state;
	describe();
	assert_int_equal(found.watchdog_count, 3);
	assert_true(watchdog[0].kind == WATCHDOG_OTHER && !watchdog[0].base);
	assert_true(watchdog[1].kind == WATCHDOG_SP805 && watchdog[1].base == 0x100003000);
	assert_int_equal(watchdog[2].kind, WATCHDOG_OTHER);
	assert_string_equal(watchdog[2].name, "maker,wdt");
}

static void pmu_lines_reach_their_cpus(void **state)
{
	(void)state;
	expect_lines(23, 23, 22, NULL);
	assert_true(found.cpu[2].pmu_line_is_edge && !found.cpu[0].pmu_line_is_edge);
	set_text("/pmu-big", "status", "disabled");
	set_cells("/pmu-little", "interrupts", CELLS(PPI(7)));
	expect_lines(23, 23, 23, NULL);
	set_cells("/pmu-little", "interrupts", CELLS(SPI(8), SPI(9)));
	expect_lines(40, 41, 0, NULL);
	set_cells("/pmu-little", "interrupt-affinity", CELLS(12, 10));
	expect_lines(41, 0, 40, NULL);
	set_cells("/pmu-little", "interrupts-extended", CELLS(1, SPI(1), 1, SPI(2)));
	expect_lines(34, 0, 33, NULL);
	set_text("/pmu-little", "status", "disabled");
	expect_lines(0, 0, 0, NULL);
}

static void bad_pmu_lines_are_refused_whole(void **state)
{
	(void)state;
	set_cells("/pmu-big", "interrupts", CELLS(PPI(6), PPI(5)));
	expect_lines(0, 0, 0, "several PPIs");
	set_cells("/pmu-big", "interrupts", CELLS(SPI(6), PPI(5)));
	expect_lines(0, 0, 0, "both a PPI and SPIs");
	set_cells("/pmu-big", "interrupts", CELLS(PPI(6)));
	expect_lines(0, 0, 0, "one CPU two");
	set_cells("/pmu-big", "interrupts", CELLS(PPI(16)));
	expect_lines(0, 0, 0, "not a PPI or an SPI");
	set_cells("/pmu-big", "interrupts", CELLS(1, 6, 4, 99));
	expect_lines(0, 0, 0, "partition");
	set_cells("/pmu-big", "interrupts", CELLS(SPI(6), SPI(7)));
	set_cells("/pmu-big", "interrupt-affinity", CELLS(12));
	expect_lines(0, 0, 0, "does not list");
	set_cells("/pmu-big", "interrupt-parent", CELLS(77));
	expect_lines(0, 0, 0, "of the GIC");
}

static void nodes_that_are_too_deep_are_reported(void **state)
{
	int node = 0;

	(void)state;
	for (unsigned int depth = 1; depth <= 32; depth++) {
		node = fdt_add_subnode(tree, node, "bus");
		assert_null(describe());
		assert_int_equal(found.table_full[TABLE_TREE_DEPTH] != NULL, depth == 32);
	}
}

static void random_damage_stays_in_bounds(void **state)
{
	static struct cpu_place places[CPU_LIMIT];
	static struct boot_info boot;
	struct random random = { 1 };
	unsigned int accepted = 0;

	(void)state;
	fdt_pack(tree);

	size_t size = fdt_totalsize(tree);
	uint8_t *copy = malloc(size);

	for (unsigned int round = 0; round < 3000; round++) {
		memcpy(copy, tree, size);
		damage(&random, copy, size);
		/* Nothing but the header tells the kernel how much there is to read. */
		fdt_set_totalsize(copy, size);
		memset(&found, 0, sizeof(found));
		if (device_tree_describe(&found, copy))
			continue;
		accepted++;
		boot.memory_ranges = 0;
		device_tree_read_boot(&boot, copy);
		device_tree_place_cpus(&found, copy, places);
		for (unsigned int n = 0; n < found.cpu_count; n++)
			assert_in_range(found.cpu[n].pmu_line, 0,
					found.pmu_line_problem ? 0 : 1019);
	}
	free(copy);
	assert_in_range(accepted, 250, 2999);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(free_memory_leaves_out_what_is_reserved, load_board),
		cmocka_unit_test_setup(the_board_is_described, load_board),
		cmocka_unit_test_setup(the_console_follows_stdout_path, load_board),
		cmocka_unit_test_setup(no_other_uart_stands_in_for_the_console, load_board),
		cmocka_unit_test_setup(without_stdout_path_the_choice_must_be_clear, load_board),
		cmocka_unit_test_setup(each_binding_has_its_own_defaults, load_board),
		cmocka_unit_test_setup(lines_pass_through_stacked_controllers, load_board),
		cmocka_unit_test_setup(only_watchdogs_in_memory_can_be_stopped, load_board),
		cmocka_unit_test_setup(pmu_lines_reach_their_cpus, load_board),
		cmocka_unit_test_setup(bad_pmu_lines_are_refused_whole, load_board),
		cmocka_unit_test_setup(nodes_that_are_too_deep_are_reported, load_board),
		cmocka_unit_test_setup(random_damage_stays_in_bounds, load_board),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
