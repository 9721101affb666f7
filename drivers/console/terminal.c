/* The control sequences of ECMA-48, as the VT220, xterm and the Linux console use them. */
#include "drivers/console/terminal.h"

#include "lib/bits.h"
#include "lib/key.h"

#define FIRST_FINAL_BYTE '@'

static int key_of(int final, unsigned int number)
{
	static const struct {
		char final;
		uint8_t number;
		int key;
	} keys[] = {
		{ 'A', 0, KEY_UP },	   { 'B', 0, KEY_DOWN }, { 'C', 0, KEY_PAGE_DOWN },
		{ 'D', 0, KEY_PAGE_UP },   { 'H', 0, KEY_HOME }, { 'F', 0, KEY_END },
		{ '~', 1, KEY_HOME },	   { '~', 4, KEY_END },	 { '~', 5, KEY_PAGE_UP },
		{ '~', 6, KEY_PAGE_DOWN },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (keys[i].final == final && keys[i].number == number)
			return keys[i].key;
	return KEY_NONE;
}

int terminal_decode(struct terminal *terminal, int input)
{
	struct terminal before = *terminal;

	*terminal = (struct terminal){ TERMINAL_TEXT };
	if (input == KEY_ESCAPE) {
		terminal->state = TERMINAL_ESCAPE;
	} else if (before.state == TERMINAL_TEXT || input > UINT8_MAX) {
		return input;
	} else if (before.state == TERMINAL_ESCAPE) {
		if (input != '[' && input != 'O')
			return input;
		terminal->state = TERMINAL_SEQUENCE;
	} else if (input >= FIRST_FINAL_BYTE) {
		return key_of(input, before.number);
	} else {
		terminal->state = TERMINAL_SEQUENCE;
		if (input >= '0' && input <= '9')
			terminal->number = MIN(10 * before.number + input - '0', UINT8_MAX);
	}
	return KEY_NONE;
}
