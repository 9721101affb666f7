#include "kernel/runner/soak.h"

#include <inttypes.h>
#include <string.h>

#include "arch/cpu.h"
#include "arch/timer.h"
#include "kernel/report/observer.h"
#include "kernel/report/report.h"
#include "kernel/runner/plan.h"
#include "kernel/runner/runner.h"
#include "lib/options.h"

#define HEARTBEAT	(15 * SECOND)
#define LONGEST_SOAK	(UINT64_C(365) * 24 * 3600)
#define PASS_LIMIT	1000000000
#define USUAL_STRETCH	10
#define LONGEST_STRETCH 300

static uint64_t repeat = 1, soak_passes, soak_seconds, stretch;
static uint64_t started, last_heartbeat, last_saved_heartbeat, tests_run, failures;
static unsigned int pass;

static const char *parse_soak(const struct option *option, const char *value)
{
	static const char units[] = "smhd";
	static const unsigned int seconds_in[] = { 1, 60, 3600, 24 * 3600 };
	size_t digits = strspn(value, "0123456789");
	const char *unit = value[digits] ? strchr(units, value[digits] | ('a' - 'A')) : NULL;
	uint64_t number, scale = unit ? seconds_in[unit - units] : 0;

	(void)option;
	if (!parse_number(value, digits, &number) || !number || value[digits + !!unit] ||
	    number > (unit ? LONGEST_SOAK / scale : PASS_LIMIT))
		return "expected a number of passes, or a time of up to a year such as 90s, 30m, 8h or 2d";
	soak_seconds = number * scale;
	soak_passes = unit ? PASS_LIMIT : number;
	return NULL;
}

OPTION(.name = "repeat", .form = "N", .parse = option_number, .store = &repeat, .least = 1,
       .most = PASS_LIMIT,
       .help = "Passes over the chosen tests, each with the next seed and printed in full. "
	       "Default: 1");
OPTION(.name = "soak", .form = "PASSES|TIME", .parse = parse_soak,
       .help = "Like repeat, or for a time such as 30m or 8h, with long stretches of sampling; after "
	       "the first pass only new failures are printed. Default: off");
OPTION(.name = "stretch", .form = "SECONDS", .parse = option_number, .store = &stretch, .least = 1,
       .most = 86400,
       .help = "Unbroken sampling on each PMU in each pass. Default: none; in a soak run a tenth "
	       "of its time up to 300, or 10");

uint64_t soak_stretch(void)
{
	if (stretch || !soak_passes)
		return stretch;
	return soak_seconds ? MIN(MAX(soak_seconds / 10, 1), LONGEST_STRETCH) : USUAL_STRETCH;
}

bool soak_stretch_is_set(void)
{
	return soak_stretch();
}

static void count_result(const struct test_result *result)
{
	tests_run += result->result != RESULT_SKIP;
	failures += result->result == RESULT_FAIL;
}

OBSERVER(.test_ended = count_result);

static void report_progress(const char *key)
{
	report_comment(key,
		       "soak: pass %u, %" PRIu64 " s, %" PRIu64 " tests run, %" PRIu64 " failed",
		       pass, (clock_now() - started) / SECOND, tests_run, failures);
}

void soak_heartbeat(void)
{
	uint64_t elapsed;
	bool saved;

	if (!soak_stretch() || cpu_current() != 0)
		return;
	elapsed = clock_now() - started;
	if (elapsed - last_heartbeat < HEARTBEAT)
		return;
	last_heartbeat = elapsed;
	/* Gaps in the saved copy grow with the run, so a year leaves about 600 lines there. */
	saved = elapsed - last_saved_heartbeat >= elapsed / 50;
	if (saved)
		last_saved_heartbeat = elapsed;
	report_save_lines(saved);
	report_progress("heartbeat");
	report_save_lines(pass == 1 || !soak_passes);
}

void run_passes(void)
{
	uint64_t passes = soak_passes ? soak_passes : repeat;

	started = clock_now();
	for (pass = 1;; pass++) {
		bool quiet = soak_passes && pass > 1;

		report_save_lines(!quiet);
		if (passes > 1)
			report_comment("pass", "%u seed=%" PRIu64, pass, random_seed);
		runner_pass(pass, quiet);
		if (pass == passes ||
		    (soak_seconds && clock_now() - started >= soak_seconds * SECOND))
			break;
		random_seed++;
		plan_order();
	}
	report_save_lines(true);
	if (soak_passes)
		report_progress("note");
}
