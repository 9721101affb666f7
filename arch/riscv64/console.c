/* SBI Specification, "Debug Console Extension", and "Legacy Extensions" for firmware before 2.0. */
#include "arch/riscv64/console.h"

#include "arch/riscv64/sbi.h"

enum { CONSOLE_READ = 1, CONSOLE_WRITE_BYTE };

/* OpenSBI puts a carriage return of its own before each line feed. */
static bool adds_returns;

static void send(char character)
{
	if (character != '\r' || !adds_returns)
		sbi_call(SBI_CONSOLE, CONSOLE_WRITE_BYTE, (uint8_t)character, 0, 0);
}

static int receive(void)
{
	volatile uint8_t character = 0;
	struct sbi_result got = sbi_call(SBI_CONSOLE, CONSOLE_READ, 1, (uintptr_t)&character, 0);

	return !got.error && got.value ? character : -1;
}

static void send_legacy(char character)
{
	if (character != '\r' || !adds_returns)
		sbi_call(SBI_LEGACY_PUTCHAR, 0, (uint8_t)character, 0, 0);
}

/* A legacy call has one result, where the others have their error. */
static int receive_legacy(void)
{
	int64_t character = sbi_call(SBI_LEGACY_GETCHAR, 0, 0, 0, 0).error;

	return character < 0 ? -1 : (uint8_t)character;
}

void sbi_console_use(struct machine *info)
{
	bool is_legacy = !sbi_base(BASE_PROBE, SBI_CONSOLE);

	if (is_legacy && !sbi_base(BASE_PROBE, SBI_LEGACY_PUTCHAR))
		return;
	adds_returns = sbi_base(BASE_IMPL_ID, 0) == IMPL_OPENSBI;
	for (unsigned int i = 0; i < info->uart_count; i++)
		info->uart[i].is_spare = true;
	info->uart_count = MIN(info->uart_count, UART_LIMIT - 1);
	machine_add_uart(info, &(struct uart){ .kind = UART_FIRMWARE,
					       .send = is_legacy ? send_legacy : send,
					       .receive = is_legacy ? receive_legacy : receive });
}
