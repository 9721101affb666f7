#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "checks/unit/damage.h"
#include "lib/progress_record.h"

static struct progress_record written, found;
static char text[PROGRESS_RECORD_SIZE];

static void write_record(unsigned int deaths, size_t name_length)
{
	memset(&written, 0, sizeof(written));
	written.machine = UINT32_MAX;
	written.options = written.deaths = deaths;
	memset(written.running, 'r', name_length);
	for (unsigned int i = 0; i < deaths; i++) {
		memset(written.death[i].test, 'A' + (int)i, name_length);
		written.death[i].count = 1 + i % PROGRESS_COUNT_LIMIT;
	}
	progress_record_format(&written, text);
}

static void every_size_comes_back(void **state)
{
	(void)state;
	for (unsigned int deaths = 0; deaths <= PROGRESS_DEATH_LIMIT; deaths++) {
		for (size_t length = 0; length < PROGRESS_NAME_SIZE; length++) {
			write_record(deaths, length);
			assert_true(progress_record_parse(&found, text));
			assert_memory_equal(&found, &written, sizeof(found));
		}
	}
}

static void a_torn_record_is_the_old_one_or_the_new_or_none(void **state)
{
	char records[2][PROGRESS_RECORD_SIZE];
	unsigned int ignored = 0;

	(void)state;
	for (unsigned int n = 0; n < 2; n++) {
		write_record(20 + n, 40 + n);
		memcpy(records[n], text, sizeof(text));
	}
	for (size_t tear = 0; tear < 2 * sizeof(text); tear++) {
		memcpy(text, records[tear % 2], sizeof(text));
		memcpy(text, records[1 - tear % 2], tear / 2);
		if (progress_record_parse(&found, text)) {
			progress_record_format(&found, text);
			assert_memory_equal(text, records[found.deaths == 21], sizeof(text));
		} else {
			assert_false(found.deaths || *found.running);
			ignored++;
		}
	}
	assert_true(ignored > 1000);
}

static void damage_never_changes_what_is_read(void **state)
{
	struct random random = { 1 };

	(void)state;
	for (unsigned int round = 0; round < 5000; round++) {
		write_record(round % (PROGRESS_DEATH_LIMIT + 1), round % PROGRESS_NAME_SIZE);
		damage(&random, (uint8_t *)text, sizeof(text));
		if (progress_record_parse(&found, text))
			assert_memory_equal(&found, &written, sizeof(found));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_size_comes_back),
		cmocka_unit_test(a_torn_record_is_the_old_one_or_the_new_or_none),
		cmocka_unit_test(damage_never_changes_what_is_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
