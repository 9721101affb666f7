#include "tests/portable/migrate/host.h"

#include <string.h>

#include "arch/cpu.h"
#include "drivers/console/console.h"
#include "kernel/report/report.h"
#include "lib/options.h"

const char *const request_names[REQUEST_COUNT] = {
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

	while (request < REQUEST_COUNT && (strlen(request_names[request]) != length ||
					   strncmp(request_names[request], name, length) != 0))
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
       .help = "Ask the host for any of these, and test that the PMU comes through; default none");

uint64_t wanted_restores(void)
{
	return wanted & RESTORES;
}

bool restore_wanted(void)
{
	return wanted_restores();
}

bool reset_wanted(void)
{
	return wanted & BIT(REQUEST_RESET);
}

/* It spins, since an emulator's clock may leap over a sleep while the host is still at work. */
void host_wait(struct test_case *tc)
{
	for (uint64_t end = clock_now() + HOST_POLL_TIME; clock_now() < end;)
		cpu_relax();
	if (tc)
		case_extend(tc, 0);
}

enum answer host_ask(struct test_case *tc, const char *request)
{
	/* A key that was pressed earlier is no answer. */
	for (unsigned int stale = 0; stale < KIB && console_read() >= 0; stale++)
		continue;
	report_comment("request", "%s", request);
	report_flush();

	/* By polls and not by the clock, which may jump at a restore. */
	for (uint64_t poll = 0; poll < HOST_POLLS; poll++) {
		int letter = console_read();

		if (letter == 'y' || letter == 'n')
			return letter == 'y' ? ANSWER_YES : ANSWER_NO;
		host_wait(tc);
	}
	return ANSWER_NONE;
}
