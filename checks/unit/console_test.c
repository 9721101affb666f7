/* Missing and stuck UARTs, on fake I/O ports. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "arch/cpu.h"
#include "arch/timer.h"
#include "drivers/console/console.h"

enum { MISSING = 0x3f8, STUCK = 0x2f8, HEALTHY = 0x3e8 };
enum { DATA = 0, LSR = 5, SCRATCH = 7 };

static uint8_t scratch;
static char sent[64];
static uint64_t now, stuck_polls;

uint64_t clock_now(void)
{
	return now += MILLISECOND;
}

volatile void *device_map(uint64_t base, uint64_t size, enum mapping mapping)
{
	(void)size;
	(void)mapping;
	return (volatile void *)(uintptr_t)base;
}

uint8_t port_read(uint16_t port)
{
	if (port / 8 == MISSING / 8)
		return 0xff;
	stuck_polls += port == STUCK + LSR;
	if (port % 8 == SCRATCH)
		return scratch;
	return port == HEALTHY + LSR ? 0x60 : 0;
}

void port_write(uint16_t port, uint8_t value)
{
	if (port % 8 == SCRATCH)
		scratch = value;
	if (port == HEALTHY + DATA)
		sent[strlen(sent)] = (char)value;
}

static void bad_uarts_are_dropped_and_the_rest_go_on(void **state)
{
	static uint32_t memory_mapped[8] = { [LSR] = 0x60 };
	static struct machine info = { .uart_count = 4,
				       .uart = { { .base = MISSING },
						 { .base = STUCK, .unit = 1 },
						 { .base = HEALTHY, .unit = 2 },
						 { UART_16550_MEMORY, .shift = 2, .access = 4 } } };
	uint64_t polls;

	(void)state;
	info.uart[3].base = (uintptr_t)memory_mapped;
	assert_null(console_init(&info));
	assert_null(strstr(console_names(), "0x3f8"));
	console_write("a\n\n", 3);
	polls = stuck_polls;
	console_write("b", 1);
	console_drain();
	assert_true(polls > 0);
	assert_int_equal(stuck_polls, polls);
	assert_string_equal(sent, "a\r\n\r\nb");
	assert_int_equal(memory_mapped[DATA], 'b');
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		bad_uarts_are_dropped_and_the_rest_go_on) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
