#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/attachment.h"
#include "lib/boot_files.h"
#include "lib/memory.h"
#include "lib/options.h"
#include "lib/random.h"

static struct boot_info boot;
static uint64_t number, seed;

OPTION(.name = "number", .form = "N", .parse = option_number, .store = &number, .help = "");

void *memory_try_alloc(size_t size, size_t align, uint32_t domain)
{
	(void)align, (void)domain;
	return malloc(size);
}

/* From a buffer of the exact size, so that the sanitizer sees any read past it. */
static void add_bytes(const char *name, const void *bytes, size_t size)
{
	static void *copy;

	copy = memcpy(malloc(size), bytes, size);
	boot_add_file(&boot, name, copy, size);
}

static void add(const char *name, const char *text)
{
	add_bytes(name, text, strlen(text));
}

static void expect_line(enum attachment_kind kind, unsigned int index, unsigned int line_number,
			const char *text)
{
	const struct attachment *attachment = attachment_find(kind);

	assert_in_range(index, 0, attachment->line_count - 1);
	assert_int_equal(attachment->line[index].number, line_number);
	assert_string_equal(attachment->line[index].text, text);
}

static void expect_error(const char *part)
{
	const char *error = boot_files_read(&boot);

	if (!error || !strstr(error, part))
		fail_msg("expected \"%s\", and got \"%s\"", part, error ? error : "no error");
}

static void attachments_follow_options(void)
{
	add("/boot/all", "number = 3\r\n\r\n PMUtest  Script 1 # v1\r\n\ta\t= b # c\r\n\r\nd\r"
			 "pmutest events 1\n\"#\"");
	assert_null(boot_files_read(&boot));
	assert_int_equal(number, 3);
	assert_string_equal(attachment_find(ATTACHMENT_SCRIPT)->name, "all");
	assert_int_equal(attachment_find(ATTACHMENT_SCRIPT)->line_count, 2);
	expect_line(ATTACHMENT_SCRIPT, 0, 4, "a = b");
	expect_line(ATTACHMENT_SCRIPT, 1, 6, "d");
	expect_line(ATTACHMENT_EVENTS, 0, 8, "\"#\"");
}

static void the_first_options_file_wins(void)
{
	static const uint16_t wide[] = u"\ufeff# caf\u00e9\r\npmutest events 1\r\nx";

	add_bytes("list", wide, sizeof(wide) - 2);
	add("pmutest.cfg.txt", "# nothing");
	add("pmutest.txt", "bad");
	add("pmutest.cfg", "number=1\npmutest script 1");
	assert_null(boot_files_read(&boot));
	assert_int_equal(number, 0);
	assert_null(attachment_find(ATTACHMENT_SCRIPT));
	expect_line(ATTACHMENT_EVENTS, 0, 3, "x");
	assert_string_equal(boot_files_note(), "the options were read from pmutest.cfg.txt, "
					       "and not from pmutest.txt or pmutest.cfg");
}

static void add_lines_of_256(const char *first, unsigned int count)
{
	static char text[2 * ATTACHMENT_LIMIT];
	size_t size = sprintf(text, "%s\n", first);

	while (count--)
		size += sprintf(text + size, "%0255u\n", count);
	add("long", text);
}

static void the_limit_is_one_mib(void)
{
	add_lines_of_256("pmutest events 1", 4096);
	add_lines_of_256("pmutest script 1", 4097);
	expect_error("long line 4098: an attached file may hold at most 1 MiB");
	assert_int_equal(attachment_find(ATTACHMENT_EVENTS)->line_count, 4096);
	assert_null(attachment_find(ATTACHMENT_SCRIPT));
}

static void a_mistake_is_named(void)
{
	static const char *const cases[][3] = {
		{ "a", "\npmutest script 2", "a line 2: expected `pmutest script 1`" },
		{ "a", "pmutest events", "a line 1: expected `pmutest events 1`" },
		{ "a", "pmutest script 1\n\ncaf\xe9", "a line 3: only a comment" },
		{ "a", "pmutest script 1\npmutest script 1", "and a already gave one" },
		{ "pmutest.script", "read 1", "must start with the line `pmutest script 1`" },
		{ "PMUTEST.EVENTS.txt", "{\\rtf1 pmutest events 1}", "is rich text" },
		{ "pmutest.cfg.txt", "\nbad", "pmutest.cfg.txt line 2: bad" },
		{ "initrd", "070701", "initrd is a cpio archive that is damaged" },
	};

	add(cases[seed % ARRAY_SIZE(cases)][0], cases[seed % ARRAY_SIZE(cases)][1]);
	expect_error(cases[seed % ARRAY_SIZE(cases)][2]);
}

static size_t put_member(char *archive, size_t at, const char *name, const char *text)
{
	at += sprintf(archive + at, "070701%048d%08zX%032d%08zx%08d%s", 0, strlen(text), 0,
		      strlen(name) + 1, 0, name);
	at = ALIGN_UP(at + 1, 4);
	return ALIGN_UP(at + sprintf(archive + at, "%s", text), 4);
}

/* Seed 0 leaves the archive whole. */
static void an_archive_keeps_names_and_stays_in_bounds(void)
{
	struct random random = { seed };
	char archive[1024] = "";
	size_t size = put_member(archive, 0, ".", "");

	size = put_member(archive, size, "./my script", "#\npmutest script 1\nstep");
	size = put_member(archive, size, "options", "number=5");
	size = put_member(archive, size, "TRAILER!!!", "");
	for (uint64_t n = seed % 20; n--;)
		archive[random_below(&random, size)] = "019f\n"[random_below(&random, 6)];
	add_bytes("initrd", archive, seed % 2 ? 1 + random_below(&random, size) : size);
	if (boot_files_read(&boot) || seed) {
		assert_int_not_equal(seed, 0);
		return;
	}
	assert_int_equal(number, 5);
	assert_string_equal(attachment_find(ATTACHMENT_SCRIPT)->name, "my script");
	expect_line(ATTACHMENT_SCRIPT, 0, 3, "step");
}

struct boots {
	void (*check)(void);
	unsigned int count;
};

/* The files are kept for a whole boot, so each boot gets a process of its own. */
static void run_boots(void **state)
{
	const struct boots *boots = *state;

	for (seed = 0; seed < boots->count; seed++) {
		int status;

		if (!fork()) {
			setenv("CMOCKA_TEST_ABORT", "1", 1);
			boots->check();
			_exit(0);
		}
		wait(&status);
		assert_int_equal(status, 0);
	}
}

#define BOOTS(check, count)                                                              \
	{                                                                                \
		.name = #check, .test_func = run_boots, .initial_state = &(struct boots) \
		{                                                                        \
			check, count                                                     \
		}                                                                        \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		BOOTS(attachments_follow_options, 1),
		BOOTS(the_first_options_file_wins, 1),
		BOOTS(the_limit_is_one_mib, 1),
		BOOTS(a_mistake_is_named, 8),
		BOOTS(an_archive_keeps_names_and_stays_in_bounds, 100),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
