/* Takes over the board's hardware watchdogs, and notes what the reader must know of the board. */
#include <inttypes.h>

#include "drivers/console/console.h"
#include "drivers/watchdog/board_watchdog.h"
#include "kernel/alarm.h"
#include "kernel/report/report.h"
#include "kernel/runner/observer.h"
#include "lib/options.h"

#define FEED_PERIOD (2 * SECOND)

enum { STOP, LEAVE };

static unsigned int choice;
static bool taken, needs_feeding;

OPTION(.name = "board_watchdog", .form = "stop|leave", .parse = option_choice, .store = &choice,
       .help = "Whether to stop or feed the hardware watchdogs that firmware describes; use leave "
	       "if reading one hangs the board. Default: stop");

static enum board_watchdog_state take(const struct board_watchdog *watchdog)
{
	enum board_watchdog_state state =
		choice == LEAVE ? WATCHDOG_UNTOUCHED : board_watchdog_take(watchdog);

	needs_feeding |= state == WATCHDOG_FED;
	return state;
}

static void note_watchdog(const struct board_watchdog *watchdog, enum board_watchdog_state state)
{
	static const char *const outcomes[] = {
		[WATCHDOG_STOPPED] = "was running, and has been stopped",
		[WATCHDOG_FED] = "is running and cannot be stopped, so it is fed",
		[WATCHDOG_RUNS_ON] = "is running and did not stop; it may reset a long run",
		[WATCHDOG_UNTOUCHED] =
			"is left alone; if firmware started it, it may reset a long run",
	};

	if (state == WATCHDOG_WAS_OFF)
		return;
	if (watchdog->base)
		report_comment("note", "the hardware watchdog %s at 0x%" PRIx64 " %s",
			       watchdog->name, watchdog->base, outcomes[state]);
	else
		report_comment("note", "the hardware watchdog %s %s", watchdog->name,
			       outcomes[state]);
}

static void header(void)
{
	if (machine.console_problem && !console_is_open())
		report_comment("note", "%s; console= can name one", machine.console_problem);
	if (taken || !machine.watchdog_count)
		return;
	taken = true;
	/* A device without a clock can hang the bus; the log then ends here. */
	if (choice == STOP) {
		report_comment("probe", "hardware watchdogs");
		report_flush();
	}
	for (unsigned int i = 0; i < machine.watchdog_count; i++)
		note_watchdog(&machine.watchdog[i], take(&machine.watchdog[i]));
}

static void feed_while_idle(const struct frame *frame)
{
	(void)frame;
	board_watchdog_feed();
	alarm_set(ALARM_FEED, FEED_PERIOD, feed_while_idle);
}

/* The verdict must stay on the screen, even that of a run that ended before its header. */
static void verdict(enum verdict verdict, const char *cause)
{
	(void)verdict;
	(void)cause;
	if (!taken) {
		taken = true;
		for (unsigned int i = 0; i < machine.watchdog_count; i++)
			take(&machine.watchdog[i]);
	}
	if (needs_feeding)
		feed_while_idle(NULL);
}

/* During a run, an interrupt would land in a measurement, so alarm_set() feeds them instead. */
static void pass_starts(const struct pass *pass)
{
	(void)pass;
	alarm_cancel(ALARM_FEED);
}

OBSERVER(.header = header, .pass_starts = pass_starts, .verdict = verdict);
