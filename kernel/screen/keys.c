#include "kernel/screen/keys.h"

#include "arch/cpu.h"
#include "drivers/console/console.h"
#include "drivers/console/ps2.h"
#include "drivers/console/terminal.h"
#include "drivers/watchdog/board_watchdog.h"
#include "kernel/alarm.h"
#include "kernel/screen/last_page.h"
#include "lib/key.h"

#define PAUSE_MILLISECONDS 50
#define STALE_LIMIT	   4096

/* KEY_NONE means that nothing has come for a whole pause. */
static int next_input(const struct firmware *firmware)
{
	int input = console_read();

	board_watchdog_feed();
	if (input != KEY_NONE)
		return input;
	if (firmware && firmware->read_key) {
		input = firmware->read_key(PAUSE_MILLISECONDS);
	} else if ((input = ps2_read_key()) == KEY_NONE) {
		alarm_set(ALARM_SLEEP, PAUSE_MILLISECONDS * MILLISECOND, NULL);
		while (alarm_is_set(ALARM_SLEEP))
			cpu_sleep();
	}
	return input == KEY_NONE ? console_read() : input;
}

void screen_keys_discard(const struct firmware *firmware)
{
	for (unsigned int n = 0; n < STALE_LIMIT && next_input(firmware) != KEY_NONE;)
		n++;
}

/*
 * Scrolls until input pauses, and returns the letter if just one came. So nothing is switched off
 * by a serial line that echoes the report, or by the noise of a cable being plugged in.
 */
static int read_lone_letter(const struct firmware *firmware)
{
	struct terminal terminal = { TERMINAL_TEXT };
	int letter = KEY_NONE, input;
	bool is_first = true;

	while ((input = next_input(firmware)) != KEY_NONE) {
		int key = terminal_decode(&terminal, input);

		if (key >= KEY_UP) {
			screen_last_page_key(key);
		} else if (key != KEY_NONE && key != '\r' && key != '\n') {
			letter = is_first ? key : KEY_NONE;
			is_first = false;
		}
	}
	return letter;
}

enum command screen_keys_wait(const struct firmware *firmware, bool can_run_again)
{
	screen_last_page_prompt(
		can_run_again ? " Arrows scroll  r run again  b reboot  o switch off  c QR code"
			      : " Arrows scroll  b reboot  o switch off  c QR code");
	for (;;) {
		int letter = read_lone_letter(firmware);

		if (letter == 'r' && can_run_again)
			return COMMAND_RUN_AGAIN;
		if (letter == 'b')
			return COMMAND_REBOOT;
		if (letter == 'o')
			return COMMAND_SWITCH_OFF;
		if (letter == 'c')
			screen_last_page_key(letter);
	}
}
