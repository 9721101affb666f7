#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "drivers/console/console_option.h"
#include "lib/cpuset.h"
#include "lib/glob.h"
#include "lib/options.h"
#include "lib/random.h"

static uint64_t number;
static const char *list, *odd, *even;
static unsigned int choice;
static bool flag;

OPTION(.name = "number", .form = "N", .parse = option_number, .store = &number, .most = 100);
OPTION(.name = "names", .form = "A,...", .parse = option_list, .store = &list);
OPTION(.name = "odd", .form = "A,...", .parse = option_list, .store = &odd);
OPTION(.name = "even", .form = "A,...", .parse = option_list, .store = &even);
OPTION(.name = "choice", .form = "one|two", .parse = option_choice, .store = &choice);
OPTION(.name = "flag", .parse = option_flag, .store = &flag);

static void good_words_apply(void **state)
{
	(void)state;
	assert_null(options_parse_command_line(
		"/boot/a=b.elf BOOT_IMAGE=x Number=0x10\tnames=\"a b\" names=c choice=TWO flag "));
	assert_int_equal(number, 16);
	assert_string_equal(list, "a b,c");
	assert_int_equal(choice, 1);
	assert_true(flag);
	assert_string_equal(options_given(), "Number=0x10 names=a b names=c choice=TWO flag");
}

static void a_loaders_own_words_are_no_error(void **state)
{
	static const char *const lines[] = {
		"/home/a b/c d e/pmutest-x86_64.elf flag",
		"my kernels/new one.elf flag",
		"\"FS0:\\my tools\\pmutest.efi\" flag",
		"kernel initrd=initrd acpi_rsdp=0xe0000 flag",
		"8250.nr_uarts=1 coherent_pool=1M console=tty1 flag root=/dev/vda rootwait earlycon",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		flag = false;
		assert_null(options_parse_command_line(lines[i]));
		assert_true(flag);
	}
	assert_string_equal(options_ignored(),
			    "acpi_rsdp=0xe0000 8250.nr_uarts=1 coherent_pool=1M console=tty1 "
			    "root=/dev/vda rootwait earlycon");
	assert_non_null(options_parse("rootwait"));
}

static void bad_words_name_their_cause(void **state)
{
	static const char *const cases[][2] = {
		{ "number=101", "from 0 to 100" },
		{ "number=18446744073709551617", "from 0" },
		{ "number", "number=N" },
		{ "flag=1", "no value" },
		{ "names=a,,b", "empty entry" },
		{ "names=\"a", "never closed" },
		{ "choice=on", "one|two" },
		{ "flga", "flga: unknown" },
		{ "rnu=x", "rnu=x: unknown" },
		{ "flag intel.count.*", "intel.count.*: unknown" },
		{ "/k.elf flga root=/dev/sda", "flga: unknown" },
		{ "flag *.count.*=1", "unknown" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_non_null(strstr(options_parse_command_line(cases[i][0]), cases[i][1]));
	assert_non_null(strstr(options_parse("bad number=7"), "bad: "));
	assert_int_equal(number, 7);
}

static void lists_may_be_given_one_entry_at_a_time(void **state)
{
	static char wanted[2][OPTIONS_TEXT_LIMIT];
	char word[64];

	(void)state;
	for (unsigned int n = 0; n < 200; n++) {
		snprintf(word, sizeof(word), "%s=intel.count.case_%u", n % 2 ? "odd" : "even", n);
		assert_null(options_parse(word));
		sprintf(strchr(wanted[n % 2], '\0'), "%s%s", n < 2 ? "" : ",",
			strchr(word, '=') + 1);
	}
	assert_string_equal(even, wanted[0]);
	assert_string_equal(odd, wanted[1]);
}

static void consoles_in_linux_spelling(void **state)
{
	struct console_choice parsed;

	(void)state;
	assert_null(console_choice_parse(&parsed, "ttyS1,57600n8"));
	assert_true(parsed.naming == CONSOLE_BY_UNIT && parsed.uart.unit == 1);
	assert_int_equal(parsed.uart.baud, 57600);
	assert_null(console_choice_parse(&parsed, "uart8250,mmio32,0xfe215040"));
	assert_true(parsed.uart.base == 0xfe215040 && parsed.uart.shift == 2);
	assert_non_null(console_choice_parse(&parsed, "ttyS0,9600e7"));
	assert_non_null(console_choice_parse(&parsed, "uart,io,0x10000"));
	assert_non_null(console_choice_parse(&parsed, "ttyUSB0"));
}

static void globs(void **state)
{
	(void)state;
	assert_true(globs_match("x,intel.*.a?ive", "INTEL.count.alive"));
	assert_true(globs_match("*a*a*", "banana"));
	assert_false(globs_match("intel.*", "model.intel.count.alive"));
	assert_false(globs_match("count", "count.alive"));
	assert_false(globs_match(NULL, ""));
}

static void cpu_lists_survive_a_round_trip(void **state)
{
	struct random random = { 1 };
	char text[12000];

	(void)state;
	for (unsigned int round = 0; round < 200; round++) {
		struct cpuset set = { 0 }, again;

		for (uint64_t i = 1 + random_below(&random, 300); i; i--)
			cpuset_add(&set, random_below(&random, round % 2 ? CPU_LIMIT : 70));
		assert_null(cpuset_parse(&again, cpuset_format(&set, text, sizeof(text))));
		assert_memory_equal(&set, &again, sizeof(set));
		assert_true(strlen(cpuset_format(&set, text, 16)) < 16);
	}
	assert_string_equal(cpuset_format_mask(0x10f, text, sizeof(text)), "0-3,8");
	assert_string_equal(cpuset_format_mask(0x5555, text, 12), "0,2,4,6,...");
}

static void fuzz_one_boot(uint64_t seed)
{
	static const char *const pieces[] = { "number", "names", "choice", "flag", "=", "=",  ",",
					      " ",	" ",	 "\"",	   "0x",   "9", "-",  "*",
					      "ttyS",	"uart,", "mmio,",  "\xff", ".", "one" };
	struct random random = { seed };

	for (unsigned int round = 0; round < 400; round++) {
		char text[400] = "";
		struct console_choice console;
		struct cpuset set;

		for (uint64_t i = random_below(&random, 40); i; i--)
			strncat(text, pieces[random_below(&random, ARRAY_SIZE(pieces))], 8);
		options_parse_command_line(round % 3 ? text
						     : "names=aaaaaaaaaaaaaaaaaaaaaaaaaaaaaa");
		cpuset_parse(&set, text);
		console_choice_parse(&console, text);
		globs_match(text, text);
		if (strlen(options_given()) > OPTIONS_TEXT_LIMIT)
			abort();
	}
}

/* The parser keeps its text for a whole boot, so each seed gets a process of its own. */
static void random_words_break_nothing(void **state)
{
	(void)state;
	for (uint64_t seed = 1; seed <= 30; seed++) {
		int status;

		if (!fork()) {
			fuzz_one_boot(seed);
			_exit(0);
		}
		wait(&status);
		assert_int_equal(status, 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(good_words_apply),
		cmocka_unit_test(a_loaders_own_words_are_no_error),
		cmocka_unit_test(bad_words_name_their_cause),
		cmocka_unit_test(consoles_in_linux_spelling),
		cmocka_unit_test(globs),
		cmocka_unit_test(cpu_lists_survive_a_round_trip),
		cmocka_unit_test(random_words_break_nothing),
		cmocka_unit_test(lists_may_be_given_one_entry_at_a_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
