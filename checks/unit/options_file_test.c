#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/options.h"
#include "lib/options_file.h"

static char heard[2 * OPTIONS_TEXT_LIMIT];

/* Stands in for the real one, and notes each line that it is given. */
const char *options_parse(const char *words)
{
	assert_in_range(strlen(words), 1, OPTIONS_TEXT_LIMIT - 1);
	for (const char *at = words; *at; at++)
		assert_in_range(*at, ' ', '~');
	snprintf(heard + strlen(heard), sizeof(heard) - strlen(heard), "%s|", words);
	return strstr(words, "bad") ? "unknown option" : NULL;
}

/* From a buffer of the exact size, so that the sanitizer sees any read past it. */
static const char *parse(const void *bytes, size_t size)
{
	void *copy = memcpy(malloc(size), bytes, size);
	const char *error;

	heard[0] = '\0';
	error = options_file_parse("pmutest.cfg", copy, size);
	free(copy);
	return error;
}

#define PARSE(literal) parse(literal, sizeof(literal) - 1)

static void plain_forms(void **state)
{
	static const char *const forms[] = {
		"run=a,b\nlist\n",
		"run=a,b\r\nlist",
		"run=a,b\rlist\r\x1a",
		"\xef\xbb\xbfrun=a,b\nlist",
		"\n\n  run = a , b \t\n\n\tlist  \n",
		"# caf\xe9 \"\nrun=a,b # caf\xc3\xa9\n#seed=2\nlist#",
		"run\xc2\xa0=\240a,b\nlist",
	};

	(void)state;
	for (size_t n = 0; n < ARRAY_SIZE(forms); n++) {
		assert_null(parse(forms[n], strlen(forms[n])));
		assert_string_equal(heard, "run=a,b|list|");
	}
}

static void utf16_in_either_order_with_or_without_a_mark(void **state)
{
	static const uint16_t text[] = u"\ufeffseed = 2 # \u0a0d\u010a\r\nlist";
	uint8_t bytes[sizeof(text) - 2];

	(void)state;
	for (size_t big = 0; big < 2; big++) {
		for (size_t n = 0; n < sizeof(bytes); n++)
			bytes[n ^ big] = (uint8_t)(text[n / 2] >> (n % 2 * 8));
		for (size_t skip = 0; skip <= 2; skip += 2) {
			assert_null(parse(bytes + skip, sizeof(bytes) - skip));
			assert_string_equal(heard, "seed=2|list|");
		}
	}
}

static void quotes_keep_a_blank_and_a_hash(void **state)
{
	(void)state;
	assert_null(PARSE("a = \"x , #y\"  b=\xe2\x80\x9cz z\xe2\x80\x9d"));
	assert_string_equal(heard, "a=\"x,#y\" b=\"z z\"|");
}

static void the_first_error_names_its_line_and_the_rest_still_applies(void **state)
{
	(void)state;
	assert_string_equal(PARSE("list\r\n\r\nbad\r\nworse bad\r\nexit=reboot"),
			    "pmutest.cfg line 3: unknown option");
	assert_non_null(strstr(heard, "|exit=reboot|"));
}

static void what_is_not_plain_text_is_refused(void **state)
{
	static char large[OPTIONS_FILE_LIMIT + 1];

	(void)state;
	assert_non_null(strstr(PARSE("cpus=0\xe2\x80\x93"
				     "3"),
			       "line 1: only a comment"));
	assert_non_null(strstr(PARSE("list\0list"), "line 1: only a comment"));
	assert_non_null(strstr(PARSE("{\\rtf1\\ansi list}"), "rich text"));
	memset(large, 'x', sizeof(large));
	assert_non_null(strstr(parse(large, OPTIONS_TEXT_LIMIT), "too long"));
	assert_non_null(strstr(parse(large, sizeof(large)), "larger than"));
	assert_string_equal(heard, "");
	assert_null(options_file_parse("pmutest.cfg", NULL, 0));
}

static void any_bytes_give_printable_lines_or_an_error(void **state)
{
	static const char telling[] = "\0\r\n #=,\"ab\xff\xfe\xef\xbb\xbf\xe2\x80\xc2";
	unsigned short seed[3] = { 1 };
	uint8_t bytes[48];

	(void)state;
	for (unsigned int round = 0; round < 50000; round++) {
		for (size_t n = 0; n < sizeof(bytes); n++)
			bytes[n] = round % 4 ? (uint8_t)telling[nrand48(seed) % sizeof(telling)]
					     : (uint8_t)nrand48(seed);
		parse(bytes, 1 + nrand48(seed) % sizeof(bytes));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(plain_forms),
		cmocka_unit_test(utf16_in_either_order_with_or_without_a_mark),
		cmocka_unit_test(quotes_keep_a_blank_and_a_hash),
		cmocka_unit_test(the_first_error_names_its_line_and_the_rest_still_applies),
		cmocka_unit_test(what_is_not_plain_text_is_refused),
		cmocka_unit_test(any_bytes_give_printable_lines_or_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
