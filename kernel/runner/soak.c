#include "kernel/runner/soak.h"

#include <string.h>

#include "arch/timer.h"
#include "kernel/cpus.h"
#include "lib/options.h"

#define HEARTBEAT	(15 * SECOND)
#define LONGEST_SOAK	(UINT64_C(365) * 24 * 3600)
#define PASS_LIMIT	1000000000
#define DEFAULT_STRETCH 10
#define LONGEST_STRETCH 300

static uint64_t repeat = 1, soak_passes, soak_seconds, stretch;
static uint64_t started;
static _Atomic uint64_t last_heartbeat;
static struct progress progress;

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
       .help = "Run the chosen tests N times, adding 1 to the seed for each pass. "
	       "Default: 1");
OPTION(.name = "soak", .form = "PASSES|TIME", .parse = parse_soak,
       .help = "Like repeat, or for a time such as 30m or 8h, with long stretches of sampling; after "
	       "the first pass only new failures are printed. Default: off");
OPTION(.name = "stretch", .form = "SECONDS", .parse = option_number, .store = &stretch, .least = 1,
       .most = 86400,
       .help = "Sample without a break for this long, on each PMU in each pass. Default: none; with "
	       "soak=TIME a tenth of that time, at most 300; with soak=PASSES 10");

uint64_t soak_stretch(void)
{
	if (stretch || !soak_passes)
		return stretch;
	return soak_seconds ? MIN(MAX(soak_seconds / 10, 1), LONGEST_STRETCH) : DEFAULT_STRETCH;
}

bool soak_stretch_is_set(void)
{
	return soak_stretch();
}

bool soak_is_on(void)
{
	return soak_passes;
}

void soak_count(enum result result)
{
	progress.tests_run += result != RESULT_SKIP;
	progress.failures += result == RESULT_FAIL;
}

struct progress soak_progress(void)
{
	progress.seconds = (clock_now() - started) / SECOND;
	return progress;
}

static bool heartbeat_is_due(void)
{
	return clock_now() - last_heartbeat >= HEARTBEAT;
}

static void send_heartbeat(void)
{
	struct progress now = soak_progress();

	/* Several CPUs may have asked for the same heartbeat. */
	if (!heartbeat_is_due())
		return;
	last_heartbeat = clock_now();
	observers_notify(heartbeat, &now);
}

/*
 * The boot CPU does not wake up by itself to print: where CPUs count each other's work, that would
 * spoil a measurement. The CPU that measures asks it at a moment that suits.
 */
void soak_heartbeat(void)
{
	if (soak_stretch() && heartbeat_is_due())
		cpus_call_on_boot_cpu(send_heartbeat);
}

bool soak_next_pass(struct pass *pass)
{
	uint64_t passes = soak_passes ? soak_passes : repeat;

	if (!pass->number)
		last_heartbeat = started = clock_now();
	else if (pass->number == passes ||
		 (soak_seconds && clock_now() - started >= soak_seconds * SECOND))
		return false;
	progress.pass = ++pass->number;
	pass->is_one_of_several = passes > 1;
	pass->quiet = soak_passes && pass->number > 1;
	return true;
}
