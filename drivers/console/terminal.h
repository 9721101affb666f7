/* Turns what a serial terminal sends into keys. */
#pragma once

/* All zero between keys. */
struct terminal {
	enum { TERMINAL_TEXT, TERMINAL_ESCAPE, TERMINAL_SEQUENCE } state;
	unsigned int number;
};

/* Takes a character or a key of lib/key.h. Returns the key that it completes, or KEY_NONE. */
int terminal_decode(struct terminal *terminal, int input);
