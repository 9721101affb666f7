#include "drivers/console/console_option.h"

#include <string.h>
#include <strings.h>

#include "lib/options.h"

#define PC_UART_CLOCK_HZ 1843200

static const struct spelling {
	const char *prefix;
	enum console_naming naming;
	struct uart uart;
} spellings[] = {
	{ "ttyS", CONSOLE_BY_UNIT, { .kind = UART_16550_PORT } },
	{ "ttyAMA", CONSOLE_BY_UNIT, { .kind = UART_PL011 } },
	{ "uart,io,",
	  CONSOLE_BY_ADDRESS,
	  { .kind = UART_16550_PORT, .clock_hz = PC_UART_CLOCK_HZ } },
	{ "uart,mmio,", CONSOLE_BY_ADDRESS, { .kind = UART_16550_MEMORY, .access = 1 } },
	{ "uart,mmio16,",
	  CONSOLE_BY_ADDRESS,
	  { .kind = UART_16550_MEMORY, .shift = 1, .access = 2 } },
	{ "uart,mmio32,",
	  CONSOLE_BY_ADDRESS,
	  { .kind = UART_16550_MEMORY, .shift = 2, .access = 4 } },
	{ "pl011,mmio32,", CONSOLE_BY_ADDRESS, { .kind = UART_PL011 } },
	{ "pl011,mmio,", CONSOLE_BY_ADDRESS, { .kind = UART_PL011 } },
	{ "pl011,", CONSOLE_BY_ADDRESS, { .kind = UART_PL011 } },
};

/* What follows the prefix, or NULL. Linux takes "uart8250" for "uart". */
static const char *after_prefix(const char *value, const char *prefix)
{
	if (!strncasecmp(value, "uart8250,", strlen("uart8250,")) && prefix[0] == 'u') {
		value += strlen("uart8250");
		prefix += strlen("uart");
	}
	return strncasecmp(value, prefix, strlen(prefix)) ? NULL : value + strlen(prefix);
}

static const char *parse_rate(struct uart *uart, const char *text)
{
	size_t digits = strspn(text, "0123456789");
	const char *framing = text + digits;
	uint64_t baud;

	if (!parse_number(text, digits, &baud) || baud < 50 || baud > 4000000)
		return "the rate must be from 50 to 4000000";
	if (*framing && strcasecmp(framing, "n") != 0 && strcasecmp(framing, "n8") != 0)
		return "only n8 (no parity, 8 bits, no flow control) can follow the rate";
	uart->baud = baud;
	return NULL;
}

const char *console_choice_parse(struct console_choice *choice, const char *value)
{
	*choice = (struct console_choice){ CONSOLE_NO_UART };
	if (!strcasecmp(value, "tty0") || !strcasecmp(value, "null"))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		const char *rest = after_prefix(value, spellings[i].prefix);
		size_t length = rest ? strcspn(rest, ",") : 0;
		uint64_t number;

		if (!rest || !parse_number(rest, length, &number))
			continue;
		*choice = (struct console_choice){ spellings[i].naming, spellings[i].uart };
		if (choice->naming == CONSOLE_BY_UNIT)
			choice->uart.unit = MIN(number, UINT32_MAX);
		else if (choice->uart.kind == UART_16550_PORT && number > UINT16_MAX - 7)
			return "I/O ports end at 0xffff";
		else
			choice->uart.base = number;
		return rest[length] ? parse_rate(&choice->uart, rest + length + 1) : NULL;
	}
	return "expected ttyS0[,RATE], ttyAMA0[,RATE], uart,io|mmio|mmio16|mmio32,ADDRESS[,RATE], "
	       "pl011,ADDRESS or tty0";
}
