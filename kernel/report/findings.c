#include "kernel/report/findings.h"

#include "kernel/report/failure.h"
#include "kernel/report/report.h"
#include "kernel/runner/suite.h"
#include "lib/memory.h"

enum { SEEN_CAUSE = 1, SEEN_FOLLOWER = 2, SEEN_DEVIATION = 4 };

struct findings findings;

static bool is_first(const struct test_result *result, uint8_t kind)
{
	static uint8_t *seen; /* SEEN_..., for each target and test */
	uint8_t *own;

	if (!seen)
		seen = memory_alloc((size_t)target_count * suite_size, 1, ANY_DOMAIN);
	own = &seen[(result->target - targets) * suite_size];
	for (unsigned int i = 0; suite_tests[i] != result->test; i++)
		own++;
	if (*own & kind)
		return false;
	*own |= kind;
	return true;
}

/* When the table is full, a new fault takes the place of the latest known one. */
static struct finding *make_room(bool is_known)
{
	struct finding *end = findings.finding + FINDING_LIMIT, *known = NULL;

	if (findings.kept < FINDING_LIMIT)
		return &findings.finding[findings.kept++];
	for (struct finding *each = findings.finding; !is_known && each < end; each++)
		if (each->is_known)
			known = each;
	for (struct finding *each = known; known && each + 1 < end; each++)
		each[0] = each[1];
	return known ? end - 1 : NULL;
}

static void add_cause(const struct test_result *result)
{
	const struct failure *failure = result->failures.shown;
	bool is_known = result->result == RESULT_KNOWN;
	struct finding *added = make_room(is_known);
	char check[sizeof(added->text)];

	*(is_known ? &findings.known_faults : &findings.faults) += 1;
	if (!added)
		return;
	*added = (struct finding){ result->target, result->test, .is_known = is_known };
	report_format_rerun(result, added->rerun, sizeof(added->rerun));
	if (*report_format_failed_on(result, added->failed_on, sizeof(added->failed_on)))
		report_append(added->text, sizeof(added->text), "CPU %u", result->failures.cpu);
	if (failure->counter != NO_COUNTER)
		report_append(added->text, sizeof(added->text), ", counter %u", failure->counter);
	report_append(added->text, sizeof(added->text), "%s%s", *added->text ? ": " : "",
		      report_format_failure(failure, check, sizeof(check)));
}

static void add_follower(const struct test_result *result)
{
	*(result->result == RESULT_KNOWN ? &findings.known_followers : &findings.followers) += 1;
	for (unsigned int i = 0; i < findings.kept; i++) {
		struct finding *cause = &findings.finding[i];

		if (cause->target == result->target && cause->test == result->follows)
			report_append(cause->follower_names, sizeof(cause->follower_names), "%s%s",
				      cause->followers++ ? ", " : "", result->test->name);
	}
}

void findings_add(const struct test_result *result)
{
	if (result->deviations && is_first(result, SEEN_DEVIATION))
		findings.deviating++;
	if (result->follows && is_first(result, SEEN_FOLLOWER))
		add_follower(result);
	if (result->failures.shown && !result->follows && is_first(result, SEEN_CAUSE))
		add_cause(result);
}

static void report_finding(const struct finding *finding)
{
	char followers[sizeof(finding->follower_names) + 40] = "";

	if (finding->followers)
		report_append(followers, sizeof(followers), "; %u %s it: %s", finding->followers,
			      finding->followers == 1 ? "test follows" : "tests follow",
			      finding->follower_names);
	report_comment("cause", "%s.%s: %s%s%s", finding->target->name, finding->test->name,
		       finding->is_known ? "known: " : "", finding->text, followers);
}

void findings_report(void)
{
	unsigned int all = findings.faults + findings.known_faults;

	for (unsigned int known = 0; known < 2; known++)
		for (unsigned int i = 0; i < findings.kept; i++)
			if (findings.finding[i].is_known == known)
				report_finding(&findings.finding[i]);
	if (all > findings.kept)
		report_comment("note", "only %u causes are listed", findings.kept);
	if (all || findings.deviating)
		report_comment("totals",
			       "faults: %u, and %u tests that follow; known: %u, and %u tests that "
			       "follow; tests with deviations: %u",
			       findings.faults, findings.followers, findings.known_faults,
			       findings.known_followers, findings.deviating);
}
