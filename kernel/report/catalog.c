#include "kernel/report/catalog.h"

#include "kernel/report/observer.h"
#include "kernel/report/report.h"
#include "kernel/runner/plan.h"
#include "lib/options.h"

void report_catalog(void)
{
	char name[TEST_NAME_LIMIT];

	for (const struct target *target = targets; target < targets + target_count; target++) {
		for (unsigned int i = 0; i < plan_length; i++) {
			const struct test *test = plan[i].test;

			if (!test_is_listed(target, test))
				continue;
			report_comment("test", "%s: %s", test_name(name, target, test), test->rule);
			if (test->covers)
				report_comment("covers", "%s: %s", name, test->covers);
		}
	}
	for_each_registered(option, options)
		report_comment("option", "%s%s%s: %s", option->name, option->form ? "=" : "",
			       option->form ? option->form : "", option->help);
	for (unsigned int id = ERRATUM_NONE + 1; id < ERRATUM_COUNT; id++)
		report_comment("erratum", "%s: %s (%s)", errata[id].name, errata[id].effect,
			       errata[id].source);
	notify(list);
}
