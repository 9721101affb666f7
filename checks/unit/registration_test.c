/* Each kind of mistake in a registration is refused, with the name of the entry that has it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#undef skip /* the kernel has its own */

#include "arch/cpu.h"
#include "drivers/model/core/fault.h"
#include "drivers/model/core/shape.h"
#include "kernel/runner/registries.h"
#include "kernel/runner/suite.h"
#include "lib/memory.h"
#include "lib/options.h"

/* Each check starts from correct entries, and spoils one. */
static struct test first, second, third;
static struct pmu_driver red, blue;
static struct model model[2];
static struct option option[2];
static char fault[2][32], shape[2][32];

REGISTER(tests, &first);
REGISTER(tests, &second);
REGISTER(tests, &third);
REGISTER(pmu_drivers, &red);
REGISTER(pmu_drivers, &blue);
REGISTER(models, &model[0]);
REGISTER(models, &model[1]);
REGISTER(options, &option[0]);
REGISTER(options, &option[1]);
REGISTER(model_faults, fault[0]);
REGISTER(model_faults, fault[1]);
REGISTER(model_shapes, shape[0]);
REGISTER(model_shapes, shape[1]);

static struct target all_targets[] = {
	{ .name = "kernel" },
	{ .name = "red", .driver = &red },
	{ .name = "blue", .driver = &blue },
	{ .name = "model.red", .driver = &red, .model = &model[0] },
};

struct target *targets = all_targets;
unsigned int target_count = ARRAY_SIZE(all_targets);
const char arch_name[] = "aarch64";

void *memory_alloc(size_t size, size_t align, uint32_t domain)
{
	static void *blocks[1000]; /* the kernel never frees, and that is no leak */
	static unsigned int count;

	(void)align;
	(void)domain;
	return blocks[count++] = calloc(1, size);
}

static const char *probe(struct pmu *pmu)
{
	(void)pmu;
	return NULL;
}

static void reset(struct pmu *pmu)
{
	(void)pmu;
}

static int make_correct(void **state)
{
	(void)state;
	first = (struct test){ "count.first", .file = "tests/count/a.c", .line = 1, .rule = "A" };
	second = (struct test){ "count.second", .file = "tests/count/a.c", .line = 2, .rule = "B" };
	third = (struct test){ "sample.third", .file = "tests/sample/b.c", .line = 3, .rule = "C" };
	first.ground = second.ground = third.ground = GROUND_MANUAL;
	red = (struct pmu_driver){ "red", .features = "wide,fast", .probe = probe, .reset = reset };
	blue = (struct pmu_driver){ "blue", .features = "deep", .probe = probe, .reset = reset };
	model[0].name = "red";
	model[1].name = "blue";
	option[0] = (struct option){ "one", .help = "One", .parse = option_flag };
	option[1] = (struct option){ "two", .help = "Two", .parse = option_flag };
	strcpy(fault[0], "dead: A1");
	strcpy(fault[1], "dead_too: A1");
	strcpy(shape[0], "old: Old");
	strcpy(shape[1], "new: New");
	return 0;
}

static const char *start_up(void)
{
	const char *error = registries_check();

	return error ? error : suite_init();
}

static void expect_accepted(void)
{
	const char *error = start_up();

	if (error)
		fail_msg("%s", error);
}

/* Afterwards, every entry is correct again. */
static void expect_refused(const char *name, const char *problem)
{
	const char *error = start_up();

	if (!error || !strstr(error, name) || !strstr(error, problem))
		fail_msg("expected %s and %s, got: %s", name, problem, error ? error : "no error");
	make_correct(NULL);
}

static void after_must_name_an_earlier_test(void **state)
{
	(void)state;
	third.after = "count.first,count.secnod";
	expect_refused("sample.third (tests/sample/b.c:3)", "\"count.secnod\", which matches no");
	third.after = "count.firs";
	expect_refused("sample.third", "matches no");
	third.after = "count.first, count.second";
	expect_refused("sample.third", "matches no");
	third.after = "count.first,,count.second";
	expect_refused("sample.third", "matches no");
	third.after = "sample.*";
	expect_refused("sample.third", "matches no other test");
	third.after = "count.first";
	first.stage = STAGE_LAST;
	expect_refused("sample.third", "runs in a later stage");
}

static void a_glob_leaves_out_later_stages(void **state)
{
	(void)state;
	third.after = "*ount.*";
	first.stage = STAGE_LAST;
	expect_accepted();
	assert_ptr_equal(suite_tests[0], &second);
	assert_ptr_equal(suite_tests[1], &third);
	assert_int_equal(suite_next_dependency(1, 0), 0);
	assert_int_equal(suite_next_dependency(1, 1), suite_size);
}

static void an_entry_may_be_for_one_architecture(void **state)
{
	(void)state;
	third.after = "x86_64:count.elsewhere,aarch64:count.first";
	third.pmus = "x86_64:intel,aarch64:blue";
	expect_accepted();
	assert_true(suite_depends_on(2, 0));
	assert_true(test_applies(&targets[2], &third));
	assert_false(test_applies(&targets[1], &third));
	third.after = "aarch64:count.elsewhere";
	expect_refused("sample.third", "matches no");
	third.after = "x86:count.elsewhere";
	expect_refused("sample.third", "x86:count.elsewhere");
}

static void a_cycle_is_refused(void **state)
{
	(void)state;
	first.after = "sample.third";
	third.after = "count.second";
	expect_accepted();
	second.after = "count.first";
	expect_refused("count.second", "cycle: it names count.first");
}

static void one_target_cannot_have_two_tests_of_one_name(void **state)
{
	(void)state;
	third.name = first.name;
	first.pmus = "red";
	third.pmus = "blue";
	expect_accepted();
	third.pmus = "blue,model.red";
	expect_refused("count.first", "model.red has another test of that name");
	third.name = first.name;
	expect_refused("tests/count/a.c:1", "tests/sample/b.c:3");
}

static void pmus_must_name_pmus(void **state)
{
	(void)state;
	first.pmus = "kernel,model.*,blue";
	expect_accepted();
	first.pmus = "red,bleu";
	expect_refused("count.first", ".pmus names \"bleu\"");
	first.pmus = "model.blue";
	expect_refused("count.first", ".pmus names \"model.blue\"");
	first.pmus = "";
	expect_refused("count.first", ".pmus is empty");
}

static void feature_must_be_one_of_its_drivers(void **state)
{
	(void)state;
	first.feature = "deep";
	expect_accepted();
	first.pmus = "red";
	expect_refused("count.first", ".feature is \"deep\"");
	first.feature = "wid";
	expect_refused("count.first", ".feature is \"wid\"");
}

static void other_fields_of_a_test_are_checked(void **state)
{
	(void)state;
	first.rule = NULL;
	expect_refused("count.first", "no .rule");
	first.ground = GROUND_UNSTATED;
	expect_refused("count.first", "no .ground");
	first.ground = GROUND_PEER;
	expect_refused("count.first", "needs .peer");
	first.name = "count.a_name_that_goes_on_and_on_until_the_full_name_would_be_cut_short_x";
	expect_refused("count.a_name", "longer than");
	first.each_counter = true;
	first.each_counter_of = BIT(EVENT_CYCLES);
	expect_refused("count.first", "both");
	first.except_counters = 1;
	expect_refused("count.first", ".except_counters");
	first.ignores_run_option = true;
	expect_refused("count.first", ".wanted");
}

static void other_registries_are_checked(void **state)
{
	(void)state;
	option[1].name = "one";
	expect_refused("option one", "twice");
	option[1].help = NULL;
	expect_refused("option two", ".help");
	blue.name = "red";
	expect_refused("driver red", "twice");
	blue.name = "a_very_long_name_indeed";
	expect_refused("driver a_very", "too long");
	blue.reset = NULL;
	expect_refused("driver blue", ".reset");
	model[1].name = "green";
	expect_refused("model green", "no PMU driver");
	model[1].name = "red";
	expect_refused("model red", "twice");
	strcpy(fault[1], "dead: B2");
	expect_refused("fault dead:", "twice");
	strcpy(shape[1], "old: Older");
	expect_refused("shape old:", "twice");
}

int main(void)
{
	const struct CMUnitTest checks[] = {
		cmocka_unit_test_setup(after_must_name_an_earlier_test, make_correct),
		cmocka_unit_test_setup(a_glob_leaves_out_later_stages, make_correct),
		cmocka_unit_test_setup(an_entry_may_be_for_one_architecture, make_correct),
		cmocka_unit_test_setup(a_cycle_is_refused, make_correct),
		cmocka_unit_test_setup(one_target_cannot_have_two_tests_of_one_name, make_correct),
		cmocka_unit_test_setup(pmus_must_name_pmus, make_correct),
		cmocka_unit_test_setup(feature_must_be_one_of_its_drivers, make_correct),
		cmocka_unit_test_setup(other_fields_of_a_test_are_checked, make_correct),
		cmocka_unit_test_setup(other_registries_are_checked, make_correct),
	};

	return cmocka_run_group_tests(checks, NULL, NULL);
}
