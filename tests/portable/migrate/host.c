#include "tests/portable/migrate/host.h"

#include <string.h>

#include "arch/cpu.h"
#include "drivers/console/console.h"
#include "kernel/report/report.h"
#include "lib/options.h"

const char *const migrate_request_names[REQUEST_COUNT] = {
	[REQUEST_PAUSE] = "pause",
	[REQUEST_SNAPSHOT] = "snapshot",
	[REQUEST_LIVE] = "live",
	[REQUEST_RESET] = "reset",
};

#define RESTORES BITS(REQUEST_LIVE, REQUEST_PAUSE)

static uint64_t wanted;

static enum request request_named(const char *name, size_t length)
{
	enum request request = 0;

	while (request < REQUEST_COUNT &&
	       (strlen(migrate_request_names[request]) != length ||
		strncmp(migrate_request_names[request], name, length) != 0))
		request++;
	return request;
}

static const char *parse_requests(const struct option *option, const char *value)
{
	(void)option;
	do {
		size_t length = strcspn(value, ",");
		enum request request = request_named(value, length);

		if (request == REQUEST_COUNT)
			return "expected a list of pause, snapshot, live and reset";
		wanted |= BIT(request);
		value += length;
	} while (*value++);
	return NULL;
}

OPTION(.name = "migrate", .form = "pause,snapshot,live,reset", .parse = parse_requests,
       .help = "Ask the host to pause, snapshot, live-migrate or reset the machine, and test "
	       "the PMU's state afterwards. Default: none");

uint64_t migrate_wanted_restores(void)
{
	return wanted & RESTORES;
}

bool migrate_restore_wanted(void)
{
	return migrate_wanted_restores();
}

bool migrate_reset_wanted(void)
{
	return wanted & BIT(REQUEST_RESET);
}

/* Spins, because an emulator's clock may skip over a sleep while the host is still at work. */
void migrate_wait_for_host(struct test_case *tc)
{
	for (uint64_t end = clock_now() + HOST_POLL_TIME; clock_now() < end;)
		cpu_relax();
	if (tc)
		case_extend(tc, 0);
}

enum answer migrate_ask_host(struct test_case *tc, const char *request)
{
	/* A key that was pressed earlier is no answer. */
	for (unsigned int stale = 0; stale < KIB && console_read() >= 0; stale++)
		continue;
	report_comment("request", "%s", request);
	report_flush();

	/* The timeout counts polls, because the clock may jump at a restore. */
	for (uint64_t poll = 0; poll < HOST_POLLS; poll++) {
		int letter = console_read();

		if (letter == 'y' || letter == 'n')
			return letter == 'y' ? ANSWER_YES : ANSWER_NO;
		migrate_wait_for_host(tc);
	}
	return ANSWER_NONE;
}
