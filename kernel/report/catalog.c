#include "kernel/report/catalog.h"

#include "drivers/model/core/fault.h"
#include "drivers/model/core/shape.h"
#include "kernel/report/failure.h"
#include "kernel/report/report.h"
#include "kernel/runner/observer.h"
#include "kernel/runner/plan.h"
#include "lib/options.h"

void report_catalog(void)
{
	char name[TEST_NAME_LIMIT], ground[200];

	for_each_target(target) {
		plan_reorder(target);
		for (unsigned int i = 0; i < suite_size; i++) {
			const struct test *test = suite_tests[plan_order[i]];

			if (!plan_lists(target, test))
				continue;
			report_comment("test", "%s: %s", test_name(name, target, test), test->rule);
			report_comment("ground", "%s: %s", name,
				       report_format_ground(test, ground, sizeof(ground)));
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
	for_each_registered(shape, model_shapes)
		report_comment("shape", "%s", shape);
	for_each_registered(fault, model_faults)
		report_comment("fault", "%s", fault);
	observers_notify(list);
}
