/*
 * Finds the UART that stdout-path names, or else the first one. Other UARTs are never touched,
 * since they may have no clock, or may be wired to a device such as a radio.
 */
#include <libfdt.h>
#include <string.h>

#include "lib/fdt/readers.h"
#include "lib/options.h"

#define SHIFT_LIMIT 4

struct search {
	int wanted; /* the offset of stdout-path's node; negative if there is none */
	bool found;
	struct uart uart;
};

static bool read_uart(struct uart *uart, const struct dt_node *node)
{
	struct memory_range range;

	if (dt_node_is_compatible(node, NAMES("arm,pl011"))) {
		*uart = (struct uart){ .kind = UART_PL011, .access = 4 };
	} else if (dt_node_is_compatible(node, NAMES("arm,sbsa-uart"))) {
		*uart = (struct uart){ .kind = UART_SBSA, .access = 4 };
	} else if (dt_node_is_compatible(node, NAMES("ns16550a", "ns16550", "ns16450", "ns8250",
						     "snps,dw-apb-uart"))) {
		*uart = (struct uart){
			.kind = UART_16550_MEMORY,
			.shift = dt_node_number(node, "reg-shift", 0),
			.access = dt_node_number(node, "reg-io-width", 1),
			.clock_hz = dt_node_number(node, "clock-frequency", 0),
		};
	} else {
		return false;
	}
	if (!dt_node_range(node, 0, &range) || uart->shift > SHIFT_LIMIT ||
	    (uart->access != 1 && uart->access != 2 && uart->access != 4))
		return false;
	uart->base = range.base + dt_node_number(node, "reg-offset", 0);
	return true;
}

static void visit(const struct dt_node *node, void *context)
{
	struct search *search = context;
	struct uart uart;

	if ((!search->found || node->offset == search->wanted) && read_uart(&uart, node)) {
		search->uart = uart;
		search->found = true;
	}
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

static uint32_t leading_number(const char *text)
{
	uint64_t number;

	return parse_number(text, strspn(text, "0123456789"), &number) ? number : 0;
}

void dt_read_console(struct machine *info, const void *tree)
{
	struct dt_node chosen = { .tree = tree, .offset = fdt_path_offset(tree, "/chosen") };
	const char *path = dt_node_text(&chosen, "stdout-path");
	size_t length = strcspn(path, ":");
	struct search search = { .wanted = length ? find_path(tree, path, length) : -1 };

	dt_walk(tree, visit, &search);
	if (!search.found)
		return;
	if (path[length])
		search.uart.baud = leading_number(path + length + 1);
	if (!strncmp(path, "serial", strlen("serial")))
		search.uart.unit = leading_number(path + strlen("serial"));
	machine_add_uart(info, &search.uart);
}
