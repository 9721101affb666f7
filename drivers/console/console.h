/* The serial consoles that carry the report. Boot CPU only. */
#pragma once

#include "lib/machine.h"

/* Opens what console= names, else every UART of the machine that answers. NULL, or an error. */
const char *console_init(const struct machine *info);
/* A UART that stays busy is dropped, so this never hangs. */
void console_write(const char *text, size_t length);
/* Waits until the last character has left, so that no output overlaps a measurement. */
void console_drain(void);
bool console_is_open(void);
/* The open consoles, such as "ttyS0@0x3f8 ttyS1@0x2f8", or "none". */
const char *console_names(void);
/* The next character that any console has received, or -1. */
int console_read(void);
