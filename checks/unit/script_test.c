/* The script parser: what it refuses, that it reads what the kernel prints, and a fuzzer. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "kernel/script/format.h"
#include "kernel/script/parse.h"
#include "kernel/script/x86_64/facilities.h"

#define TEXT_LIMIT  (64 * KIB)
#define FUZZ_ROUNDS 20000

const struct workload spin_loop = { "spin_loop", .plain = &spin_loop };
static const struct workload halt_loop = { "halt_loop", .traits = WORK_KERNEL_ONLY,
					   .plain = &halt_loop };
REGISTER(workloads, &spin_loop);
REGISTER(workloads, &halt_loop);

void *facilities_open(struct test_case *tc, unsigned int needs)
{
	fail_msg("parsing opened %u on %p", needs, (void *)tc);
	return NULL;
}

void facilities_close(struct test_case *tc, void *context)
{
	fail_msg("parsing closed %p on %p", context, (void *)tc);
}

static struct script_step steps[SCRIPT_STEP_LIMIT];
static struct script script = { .step = steps };

/* Lines end in semicolons. Each gets memory of its own, so that ASan sees any overrun. */
static const char *parse(const char *text)
{
	static struct attachment_line lines[TEXT_LIMIT];
	unsigned int count = 0;
	const char *error;

	for (size_t length; *text; text += length + (text[length] == ';'), count++) {
		length = strcspn(text, ";");
		lines[count] = (struct attachment_line){ strndup(text, length), count + 2 };
	}
	error = script_parse(&script, &(struct attachment){ "f", lines, count });
	while (count--)
		free((void *)lines[count].text);
	return error;
}

static const char *format(void)
{
	static char text[TEXT_LIMIT];
	char line[SCRIPT_LINE_LIMIT];
	int used = sprintf(text, "pmu %s%s", script.pmu->name,
			   script.has_handler ? ";on interrupt" : "");

	for (unsigned int i = 0; i < script.handler_length; i++)
		used += sprintf(text + used, ";%s",
				script_format_step(script.pmu, &script.handler[i], line));
	used += sprintf(text + used, "%s", script.has_handler ? ";end" : "");
	for (unsigned int i = 0; i < script.length; i++)
		used += sprintf(text + used, ";%s",
				script_format_step(script.pmu, &steps[i], line));
	return text;
}

/* Version 1 of the language. Every later release must read these. */
static const char *const good[] = {
	"pmu intel;on interrupt;read LVTPC as l;write IA32_PERF_GLOBAL_OVF_CTRL 0x1;end;"
	"write LVTPC 0x400;write IA32_A_PMC3 -500;write CR4 0x100;repeat 3;repeat 2;"
	"run spin_loop 10 user start IA32_PERF_GLOBAL_CTRL 0x8 stop IA32_PERF_GLOBAL_CTRL 0;end;end;"
	"wait interrupts 1;expect interrupts >= 1;reset interrupts;expect l & 0x10000 = 0x10000",
	"pmu amd;read RDPMC(0x40000001) user traps protection;read PERF_CTR5 forced as a;sleep;"
	"read PERF_LEGACY_CTR0 as b;expect b - a = 3 to 9;expect b - 0x5 & 0xffff <= 7;expect a != 4;"
	"read CPUID(0x100000023).EBX;run halt_loop 1",
	"pmu armv8;write PMUIRQ_ENABLE 0x1;write MDCR_EL2 0x81;write PMEVTYPER30_EL0 0x8 guest traps;"
	"read PMCCFILTR_EL0 user traps undefined;read GIC_ISPENDR0 as p;expect p = 0;"
	"run spin_loop 5 guest start PMCNTENSET_EL0 0x1 stop PMCNTENCLR_EL0 0x1",
	"pmu intel;write DS_PEBS_MAXIMUM 0x100;write DS_PEBS_RESET3 0x5;write IA32_PEBS_ENABLE 0x8;"
	"mask interrupts;read PEBS_BUFFER(0x8) as a;unmask interrupts;expect a in spin_loop;"
	"read MSR_LASTBRANCH_31_TO_IP as b;expect b outside halt_loop;read PERF_CTL0",
};

static void what_is_printed_reads_the_same(void **unused)
{
	(void)unused;
	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		assert_null(parse(good[i]));
		assert_string_equal(format(), good[i]);
	}
}

static void names_give_the_manuals_addresses(void **unused)
{
	(void)unused;
	assert_null(parse("PMU Amd;WRITE perf_ctr2 0X10 User # why;read rdpmc(0x7)"));
	assert_int_equal(steps[0].access.reg, AT_LEVEL(LEVEL_USER, MSR(0xc0010205)));
	assert_int_equal(steps[0].access.value, 16);
}

static void only_what_a_script_names_is_set_up(void **unused)
{
	static const struct {
		const char *text;
		unsigned int needs;
	} scripts[] = {
		{ "pmu intel;write IA32_PEBS_ENABLE 0;read IA32_PEBS_ENABLE;write IA32_DEBUGCTL 1",
		  0 },
		{ "pmu intel;write IA32_PEBS_ENABLE 1", NEEDS_PEBS },
		{ "pmu intel;on interrupt;write IA32_PEBS_ENABLE 1;end;read IA32_LBR_CTL",
		  NEEDS_PEBS | NEEDS_LBR },
		{ "pmu intel;run spin_loop 1 start IA32_PEBS_ENABLE 0 stop IA32_PEBS_ENABLE 1;read CR4",
		  NEEDS_PEBS },
		{ "pmu amd;write EFER 0x1000;write DebugCtl 1", NEEDS_SVM | NEEDS_LBR },
	};

	(void)unused;
	for (size_t i = 0; i < ARRAY_SIZE(scripts); i++) {
		assert_null(parse(scripts[i].text));
		assert_int_equal(script_needs(&script), scripts[i].needs);
	}
}

static void expect_refusal(const char *text, const char *start)
{
	const char *error = parse(text);

	if (!error || strncmp(error, start, strlen(start)) != 0)
		fail_msg("%.200s: %s", text, error ? error : "accepted");
}

static void a_bad_line_is_refused_with_its_number(void **unused)
{
	static const char *const last_lines[] = {
		"pmu intel;write IA32_EFER 0",
		"pmu intel;write IA32_DS_AREA 0x1000",
		"pmu amd;write IA32_PEBS_ENABLE 1",
		"pmu intel;write DS_PEBS_MAXIMUM 16385",
		"pmu intel;write DS_PEBS_INDEX -8",
		"pmu intel;write DS_PEBS_INDEX 0 user",
		"pmu intel;write PEBS_BUFFER(0x0) 1",
		"pmu intel;read PEBS_BUFFER(0x4)",
		"pmu intel;read PEBS_BUFFER(0x4000)",
		"pmu intel;run spin_loop 1 start DS_PEBS_INDEX 0 stop DS_PEBS_INDEX 0",
		"pmu intel;expect interrupts in nothing",
		"pmu amd;write EFER 0x1",
		"pmu amd;write DebugCtl 0x2",
		"pmu amd;mask",
		"pmu intel;write IA32_DEBUGCTL 0xc0",
		"pmu intel;write IA32_MISC_ENABLE 0",
		"pmu intel;write CR4 0x20",
		"pmu intel;write CR4 0x100 user",
		"pmu intel;write LVTPC 0x200",
		"pmu intel;write LVTPC 0x500",
		"pmu intel;write LVTPC 0x8",
		"pmu intel;write IA32_PERFEVTSEL19 0",
		"pmu intel;write EFER 0",
		"pmu intel;run spin_loop 1 start LVTPC 0xe0 stop LVTPC 0xe0",
		"pmu intel;run spin_loop 1 start IA32_DEBUGCTL 0xc0 stop IA32_DEBUGCTL 0",
		"pmu intel;run spin_loop 1 start IA32_PMC0 1 stop IA32_PMC1 0",
		"pmu intel;run spin_loop 0",
		"pmu intel;run spin_loop 100000001",
		"pmu intel;run halt_loop 1 user",
		"pmu intel;run spin_loop 1 guest",
		"pmu intel;run x 1",
		"pmu armv8;write MDCR_EL2 0x100",
		"pmu armv8;read PMCR_EL0 forced",
		"pmu armv8;run spin_loop 1 start PMUIRQ_ENABLE 1 stop PMUIRQ_ENABLE 0",
		"pmu armv8;write GIC_ISPENDR0 1",
		"pmu amd;write PERF_CTL0",
		"pmu amd;write PERF_CTL0 0x10000000000000000",
		"pmu amd;write PERF_CTL0 1 2",
		"pmu amd;expect a = 1",
		"pmu amd;expect interrupts=1",
		"pmu amd;expect interrupts = 2 to 1",
		"pmu amd;end",
		"pmu amd;repeat 2",
		"pmu amd;repeat 0",
		"pmu amd;on interrupt",
		"pmu amd;sleep",
		"pmu amd;pmu amd",
	};

	(void)unused;
	for (size_t i = 0; i < ARRAY_SIZE(last_lines); i++)
		expect_refusal(last_lines[i], "f line 3: ");
	expect_refusal("write LVTPC 0xe0", "f line 2: expected the PMU's name first");
	expect_refusal("pmu vax", "f line 2: this kernel runs no scripts for \"vax\"");
	expect_refusal("pmu amd;on interrupt;sleep;end", "f line 4: a handler can only");
}

static const char *repeated(const char *start, const char *line, unsigned int times,
			    const char *end)
{
	static char text[TEXT_LIMIT];
	int used = sprintf(text, "%s", start);

	while (times--)
		used += sprintf(text + used, "%s", line);
	sprintf(text + used, "%s", end);
	return text;
}

static void each_limit_can_be_reached_and_not_passed(void **unused)
{
	(void)unused;
	assert_null(parse(repeated("pmu amd", ";read LVTPC", 1000, "")));
	expect_refusal(repeated("pmu amd", ";read LVTPC", 1001, ""),
		       "f line 1003: a script has at most 1000");
	assert_null(parse(repeated("pmu amd;on interrupt", ";read LVTPC", 16, ";end")));
	expect_refusal(repeated("pmu amd;on interrupt", ";read LVTPC", 17, ";end"), "f line 20: ");
	assert_null(parse(repeated("pmu amd", ";repeat 2", 4, ";read LVTPC;end;end;end;end")));
	expect_refusal(repeated("pmu amd", ";repeat 2", 5, ""), "f line 7: repeats nest");
	expect_refusal("pmu amd;repeat 5000;repeat 5000", "f line 4: ");
	expect_refusal("pmu amd;repeat 4000000;sleep;sleep;end", "f line 5: ");
	expect_refusal(repeated("pmu amd;read ", "x", 200, ""), "f line 3: a line has at most");
}

static size_t pick(size_t limit)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005U + 1442695040888963407U;
	return (state >> 33) % limit;
}

static void mutate(char *text)
{
	const char *donor = good[pick(ARRAY_SIZE(good))];
	size_t at = pick(strlen(text) + 1), cut = pick(pick(4) ? 3 : 40),
	       added = pick(pick(4) ? 3 : 40);
	char piece[40];

	cut = MIN(cut, strlen(text + at));
	donor += pick(strlen(donor) - sizeof(piece));
	for (size_t i = 0, kind = pick(3); i < added; i++)
		piece[i] = kind == 0   ? donor[i]
			   : kind == 1 ? "0123456789f"[pick(11)]
				       : (char)(1 + pick(255));
	memmove(text + at + added, text + at + cut, strlen(text + at + cut) + 1);
	memcpy(text + at, piece, added);
}

/* Written out here, so that a slip in the kernel's tables cannot agree with itself. */
static bool may_be_written(reg_t reg, uint64_t value)
{
	static const uint32_t msrs[][2] = { { 0xc1, 0xca },
					    { 0x186, 0x18f },
					    { 0x1c8, 0x1c9 },
					    { 0x309, 0x310 },
					    { 0x345, 0x345 },
					    { 0x38d, 0x392 },
					    { 0x3f1, 0x3f2 },
					    { 0x4c1, 0x4ca },
					    { 0x680, 0x69f },
					    { 0x6c0, 0x6df },
					    { 0x14ce, 0x14cf },
					    { 0x1500, 0x153f },
					    { 0x1600, 0x163f },
					    { 0x1900, 0x199f },
					    { 0xc0000300, 0xc0000303 },
					    { 0xc0010000, 0xc0010007 },
					    { 0xc0010200, 0xc001021f } };

	reg &= REG_SPACE | REG_INDEX;
	for (size_t i = 0; i < ARRAY_SIZE(msrs); i++)
		if (reg >= MSR(msrs[i][0]) && reg <= MSR(msrs[i][1]))
			return true;
	if (reg == APIC(0x340))
		return (value & 0x700) == 0x400 || (value & 0x7fe) == 0xe0 || value == 0x10000;
	if (reg >= REG(SPACE_MEMORY, 0x28) && reg < REG(SPACE_MEMORY, 0x1c0))
		return reg >= REG(SPACE_MEMORY, 0x40) || value <= 16384;
	if (reg == CR4)
		return !(value & ~BIT(8));
	return field_get(REG_SPACE, reg) == SPACE_SYSREG || reg == LINE_ENABLED(0);
}

static void damaged_scripts_are_refused_or_safe(void **unused)
{
	static char text[TEXT_LIMIT], printed[TEXT_LIMIT];
	unsigned int accepted = 0;

	(void)unused;
	for (unsigned int round = 0; round < FUZZ_ROUNDS; round++) {
		const char *error;

		snprintf(text, sizeof(text), "%s", good[pick(ARRAY_SIZE(good))]);
		for (size_t i = 1 + pick(3); i; i--)
			mutate(text);
		error = parse(text);
		if (error) {
			assert_memory_equal(error, "f line ", strlen("f line "));
			continue;
		}
		accepted++;
		for (const struct script_step *step = steps; step < steps + script.length; step++)
			if (step->action == SCRIPT_WRITE)
				assert_true(may_be_written(step->access.reg, step->access.value));
		snprintf(printed, sizeof(printed), "%s", format());
		assert_null(parse(printed));
		assert_string_equal(format(), printed);
	}
	assert_in_range(accepted, FUZZ_ROUNDS / 100, FUZZ_ROUNDS / 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_is_printed_reads_the_same),
		cmocka_unit_test(names_give_the_manuals_addresses),
		cmocka_unit_test(only_what_a_script_names_is_set_up),
		cmocka_unit_test(a_bad_line_is_refused_with_its_number),
		cmocka_unit_test(each_limit_can_be_reached_and_not_passed),
		cmocka_unit_test(damaged_scripts_are_refused_or_safe),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
