/*
 * Finds the console's UART. The others are listed for console= and otherwise never touched, since
 * they may have no clock, or may be wired to a device such as a radio.
 */
#include <libfdt.h>
#include <string.h>

#include "lib/fdt/readers.h"
#include "lib/options.h"

#define SHIFT_LIMIT 4
#define ALIAS_LIMIT 32
#define SERIAL	    "serial"

/* Linux's bindings, with the register layout that its drivers assume where a node gives none. */
static const struct binding {
	const char *compatible;
	uint8_t kind, shift, access;
	bool has_plain_divisor; /* the rate is clock-frequency / 16 / divisor */
} bindings[] = {
	{ "arm,pl011", UART_PL011, 0, 4, false },
	{ "arm,sbsa-uart", UART_SBSA, 0, 4, false },
	{ "brcm,bcm2835-aux-uart", UART_16550_MINI, 2, 4, false },
	{ "mediatek,mt6577-uart", UART_16550_MEMORY, 2, 4, false },
	{ "nvidia,tegra20-uart", UART_16550_MEMORY, 2, 4, false },
	{ "ti,am654-uart", UART_16550_MEMORY, 2, 1, false },
	{ "ti,omap4-uart", UART_16550_MEMORY, 2, 1, false },
	{ "nuvoton,npcm750-uart", UART_16550_MEMORY, 2, 1, false },
	{ "intel,xscale-uart", UART_16550_MEMORY, 2, 1, false },
	{ "mrvl,mmp-uart", UART_16550_MEMORY, 2, 1, false },
	{ "snps,dw-apb-uart", UART_16550_MEMORY, 0, 1, true },
	{ "ns16550a", UART_16550_MEMORY, 0, 1, true },
	{ "ns16550", UART_16550_MEMORY, 0, 1, true },
	{ "ns16750", UART_16550_MEMORY, 0, 1, true },
	{ "ns16850", UART_16550_MEMORY, 0, 1, true },
	{ "ns16450", UART_16550_MEMORY, 0, 1, true },
	{ "ns8250", UART_16550_MEMORY, 0, 1, true },
	{ "fsl,imx6q-uart", UART_IMX, 0, 4, false },
	{ "fsl,imx21-uart", UART_IMX, 0, 4, false },
	{ "fsl,imx7ulp-lpuart", UART_LPUART_IMX, 0, 4, false },
	{ "fsl,imx8qxp-lpuart", UART_LPUART_IMX, 0, 4, false },
	{ "fsl,ls1028a-lpuart", UART_LPUART, 0, 4, false },
	{ "amlogic,meson-ao-uart", UART_MESON, 0, 4, false },
	{ "amlogic,meson-gx-uart", UART_MESON, 0, 4, false },
	{ "amlogic,meson-s4-uart", UART_MESON, 0, 4, false },
	{ "amlogic,meson-a1-uart", UART_MESON, 0, 4, false },
	{ "cdns,uart-r1p8", UART_CADENCE, 0, 4, false },
	{ "cdns,uart-r1p12", UART_CADENCE, 0, 4, false },
	{ "xlnx,xuartps", UART_CADENCE, 0, 4, false },
	{ "marvell,armada-3700-uart", UART_ARMADA, 0, 4, false },
	{ "google,gs101-uart", UART_SAMSUNG, 0, 4, false },
	{ "samsung,exynos4210-uart", UART_SAMSUNG, 0, 1, false },
	{ "samsung,exynos5433-uart", UART_SAMSUNG, 0, 1, false },
	{ "samsung,exynos850-uart", UART_SAMSUNG, 0, 1, false },
	{ "renesas,scif-r9a07g044", UART_SCIF_RZ, 0, 1, false },
	{ "renesas,scif-r9a09g057", UART_SCIF_RZ, 0, 1, false },
	{ "renesas,scif", UART_SCIF, 0, 1, false },
	{ "renesas,hscif", UART_SCIF, 0, 1, false },
	{ "qcom,geni-debug-uart", UART_GENI, 0, 4, false },
	{ "qcom,msm-uartdm-v1.4", UART_UARTDM, 0, 4, false },
};

struct search {
	struct machine *info;
	int aliased[ALIAS_LIMIT]; /* the offset of serialN's node; negative if there is none */
	int console;		  /* the same, for the console */
	uint32_t baud;
	unsigned int candidates;
	int candidate;
};

static const struct binding *binding_of(const struct dt_node *node)
{
	for (size_t i = 0; i < ARRAY_SIZE(bindings); i++)
		if (dt_node_is_compatible(node, NAMES(bindings[i].compatible)))
			return &bindings[i];
	return NULL;
}

/* Returns NULL, or why the node cannot be the console. */
static const char *read_uart(struct uart *uart, const struct dt_node *node)
{
	const struct binding *binding = binding_of(node);
	struct memory_range range;

	if (!binding)
		return "the device tree's console is of a kind that pmutest cannot drive";
	if (!dt_node_range(node, 0, &range))
		return "the device tree's console has no address in memory";
	*uart = (struct uart){ .kind = binding->kind,
			       .base = range.base,
			       .shift = binding->shift,
			       .access = binding->access };
	if (uart->kind == UART_16550_MEMORY || uart->kind == UART_SAMSUNG)
		uart->access = dt_node_number(node, "reg-io-width", uart->access);
	if (uart->kind == UART_16550_MEMORY) {
		uart->shift = dt_node_number(node, "reg-shift", uart->shift);
		uart->base += dt_node_number(node, "reg-offset", 0);
	}
	if (binding->has_plain_divisor)
		uart->clock_hz = dt_node_number(node, "clock-frequency", 0);
	if (uart->shift > SHIFT_LIMIT ||
	    (uart->access != 1 && uart->access != 2 && uart->access != 4) ||
	    uart->base % uart->access ||
	    (uart->kind == UART_16550_MEMORY && uart->access > BIT(uart->shift)) ||
	    (uart->access > 1 && dt_node_has(node, "big-endian")))
		return "the device tree's console has a register layout that pmutest cannot use";
	return NULL;
}

/*
 * Resolves aliases itself, since libfdt does not check that one is a terminated string, or that it
 * does not name another alias.
 */
static int find_path(const void *tree, const char *path, size_t length)
{
	if (*path != '/') {
		int size;

		path = fdt_getprop_namelen(tree, fdt_path_offset(tree, "/aliases"), path,
					   (int)length, &size);
		if (!path || size < 1 || *path != '/')
			return -1;
		length = strnlen(path, size);
	}
	return fdt_path_offset_namelen(tree, path, (int)length);
}

static uint64_t leading_number(const char *text, uint64_t otherwise)
{
	uint64_t number;

	return parse_number(text, strspn(text, "0123456789"), &number) ? number : otherwise;
}

static void read_aliases(struct search *search, const void *tree)
{
	int property;

	memset(search->aliased, -1, sizeof(search->aliased));
	fdt_for_each_property_offset(property, tree, fdt_path_offset(tree, "/aliases"))
	{
		const char *name = NULL;

		if (!fdt_getprop_by_offset(tree, property, &name, NULL) || !name ||
		    strncmp(name, SERIAL, strlen(SERIAL)) != 0)
			continue;

		uint64_t unit = leading_number(name + strlen(SERIAL), ALIAS_LIMIT);

		if (unit < ALIAS_LIMIT)
			search->aliased[unit] = find_path(tree, name, strlen(name));
	}
}

static void read_stdout_path(struct search *search, const void *tree)
{
	struct dt_node chosen = { .tree = tree, .offset = fdt_path_offset(tree, "/chosen") };
	const char *path = dt_node_text(&chosen, "stdout-path");

	if (!*path)
		path = dt_node_text(&chosen, "linux,stdout-path");

	size_t length = strcspn(path, ":");

	search->console = length ? find_path(tree, path, length) : -1;
	if (search->console >= 0 && path[length])
		search->baud = leading_number(path + length + 1, 0);
}

/* ALIAS_LIMIT if the node has no serialN alias. */
static unsigned int unit_of(const struct search *search, const struct dt_node *node)
{
	unsigned int unit = 0;

	while (unit < ALIAS_LIMIT && search->aliased[unit] != node->offset)
		unit++;
	return unit;
}

/* Without stdout-path, the console is serial0 or the only UART. A child node is a device on it. */
static void find_candidate(const struct dt_node *node, void *context)
{
	struct search *search = context;
	struct uart uart;

	if (read_uart(&uart, node) || fdt_first_subnode(node->tree, node->offset) >= 0)
		return;
	if (node->offset == search->aliased[0])
		search->console = node->offset;
	search->candidate = node->offset;
	search->candidates++;
}

static void add_console(const struct dt_node *node, void *context)
{
	struct search *search = context;
	struct uart uart;

	if (node->offset != search->console)
		return;
	search->info->console_problem = read_uart(&uart, node);
	if (search->info->console_problem)
		return;
	uart.unit = unit_of(search, node) % ALIAS_LIMIT;
	uart.baud = search->baud;
	machine_add_uart(search->info, &uart);
}

/* Only the kinds that console= can name, as ttySn or ttyAMAn. */
static void add_spare(const struct dt_node *node, void *context)
{
	struct search *search = context;
	unsigned int unit = unit_of(search, node);
	struct uart uart;

	if (unit == ALIAS_LIMIT || read_uart(&uart, node) || uart.kind > UART_SBSA)
		return;
	uart.unit = unit;
	uart.is_spare = true;
	machine_add_uart(search->info, &uart);
}

void dt_read_console(struct machine *info, const void *tree)
{
	struct search search = { .info = info };

	read_aliases(&search, tree);
	read_stdout_path(&search, tree);
	if (search.console < 0)
		dt_walk(tree, find_candidate, &search);
	if (search.console < 0 && search.candidates == 1)
		search.console = search.candidate;
	info->console_problem = search.console < 0 ? "the device tree names no console"
						   : "the device tree's console is disabled";
	dt_walk(tree, add_console, &search);
	dt_walk(tree, add_spare, &search);
}
