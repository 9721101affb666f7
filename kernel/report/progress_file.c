#include "kernel/report/progress_file.h"

#include <string.h>

#include "kernel/cpus.h"
#include "kernel/report/report.h"
#include "kernel/runner/observer.h"
#include "kernel/runner/suite.h"
#include "kernel/runner/test_run.h"
#include "lib/crc32.h"
#include "lib/options.h"
#include "lib/progress_record.h"

/* One death may have been a power cut. */
#define DEATHS_OF_A_FAULT 2

_Static_assert(PROGRESS_NAME_SIZE >= TEST_NAME_LIMIT, "a record must hold any test's name");

enum { RESUME_ON, RESUME_OFF };

static unsigned int choice;
static bool (*write_record)(const char *text, size_t length);
static struct progress_record record;
static char text[PROGRESS_RECORD_SIZE];

OPTION(.name = "resume", .form = "on|off", .parse = option_choice, .store = &choice,
       .help = "Under UEFI, note the running test on the boot medium, and fail a test in which the "
	       "machine has died twice. Default: on");

static uint32_t add_text(uint32_t crc, const char *string)
{
	return crc32_add(crc, string, strlen(string) + 1);
}

/* A stick goes from machine to machine, and one machine's death says nothing of the next. */
static uint32_t machine_checksum(void)
{
	uint32_t crc = crc32_add(0, &machine.identity, sizeof(machine.identity));

	return add_text(add_text(crc, cpus_identity(0)->name), VERSION);
}

/* Returns false if the record has no room for another test. */
static bool count_last_death(void)
{
	struct death *death = record.death, *end = record.death + record.deaths;

	while (death < end && strcmp(death->test, record.running) != 0)
		death++;
	if (death == record.death + PROGRESS_DEATH_LIMIT)
		return false;
	if (death == end) {
		*death = (struct death){ 0 };
		strlcpy(death->test, record.running, sizeof(death->test));
		record.deaths++;
	}
	death->count = MIN(death->count + 1, DEATHS_OF_A_FAULT);
	return true;
}

/* NULL if this run does not include the test. */
static struct test_history *history_of(const char *wanted)
{
	char name[TEST_NAME_LIMIT];

	for_each_target(target)
		for (unsigned int i = 0; i < suite_size; i++)
			if (target->selected && cpuset_count(&target->cpus) &&
			    !strcmp(test_name(name, target, suite_tests[i]), wanted) &&
			    test_run_is_wanted(target, suite_tests[i]))
				return &target->history[i];
	return NULL;
}

static void resume(struct death *death, bool same_options)
{
	struct test_history *history = history_of(death->test);

	/* Other options, such as fewer CPUs, may be the cure, so they get a try of their own. */
	if (!same_options)
		death->count = 1;
	if (!history) {
		report_comment("note",
			       "the machine died in %s in an earlier boot; this run leaves it out",
			       death->test);
	} else if (death->count < DEATHS_OF_A_FAULT) {
		report_comment(
			"resumed",
			"%s: the machine died in it in an earlier boot; it is tried once more, "
			"since that may have been a power cut",
			death->test);
	} else {
		history->kills_machine = true;
		report_comment("resumed",
			       "%s: the machine died in it twice; it fails, and is not run again",
			       death->test);
	}
}

const char *progress_file_open(const struct firmware *firmware)
{
	uint32_t options = add_text(0, options_given());

	if (choice == RESUME_OFF || !firmware || !firmware->write_progress)
		return NULL;
	write_record = firmware->write_progress;
	if (!firmware->read_progress(text, sizeof(text)) || !progress_record_parse(&record, text) ||
	    record.machine != machine_checksum())
		record = (struct progress_record){ .machine = machine_checksum() };

	bool has_room = !*record.running || count_last_death();

	for (unsigned int i = 0; i < record.deaths; i++)
		resume(&record.death[i], record.options == options);
	record.options = options;
	return has_room ? NULL : "the machine has died in more than 32 different tests; use skip=";
}

static void note_running(const char *name)
{
	if (!write_record)
		return;
	strlcpy(record.running, name, sizeof(record.running));
	progress_record_format(&record, text);
	if (write_record(text, sizeof(text)))
		return;
	write_record = NULL;
	if (!report_save_error())
		report_comment(
			"note",
			"pmutest.progress cannot be written, so a reset would lose this run");
}

/*
 * This hook comes before that of results.c. So a log never names a test that the record lacks, and
 * the firmware's last work before a test is the flush of the report, with or without a record.
 */
static void test_starts(const struct test_start *start)
{
	note_running(start->name);
}

OBSERVER(.test_starts = test_starts);

void progress_file_finish(void)
{
	record.deaths = 0;
	note_running("");
}
