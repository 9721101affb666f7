/* Kernel options. Each is declared beside the code that reads it. */
#pragma once

#include "lib/bits.h"
#include "lib/registry.h"

#define OPTIONS_TEXT_LIMIT 8192 /* the options file and the command line together */

struct option {
	const char *name;
	const char *form; /* the value as the manual shows it, such as "GLOB,..."; NULL: a flag */
	const char *help; /* one sentence, with the default */
	/* Returns NULL, or what is wrong. `value` lasts for the whole boot. */
	const char *(*parse)(const struct option *option, const char *value);
	void *store;
	uint64_t least, most;
};

DECLARE_REGISTRY(options, struct option);

#define OPTION(...) REGISTER(options, (&(const struct option){ __VA_ARGS__ }))

/* Parsers, each with the type that `store` points at. */
const char *option_flag(const struct option *option, const char *value);   /* bool */
const char *option_number(const struct option *option, const char *value); /* uint64_t */
/* unsigned int: the position of the value in `form`, which is like "on|off". */
const char *option_choice(const struct option *option, const char *value);
/* const char *: a comma-separated list. Giving the option again adds to it. */
const char *option_list(const struct option *option, const char *value);

/*
 * Applies blank-separated words; names ignore letter case, and double quotes keep blanks. It
 * goes on after a bad word, so that console= and exit= hold for the error report. Returns NULL,
 * or the first error. Call it once for each source: the later one wins.
 */
const char *options_parse(const char *words);
/* The same, ignoring the loader's own words, which lib/loader_words.h knows. */
const char *options_parse_command_line(const char *line);
/* Every word applied so far. */
const char *options_given(void);
/* The words that were meant for Linux. */
const char *options_ignored(void);

/* Decimal, or hexadecimal after 0x. False unless all `length` characters are one number. */
bool parse_number(const char *text, size_t length, uint64_t *number);
