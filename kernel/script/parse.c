#include "kernel/script/parse.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "lib/options.h"

struct parser {
	struct script *script;
	const char *file, *rest;
	unsigned int line;
	char word[SCRIPT_LINE_LIMIT + 1]; /* the next one; empty at the end of the line */
	bool failed, in_handler, checks_something;
	uint64_t names; /* BIT(letter - 'a') for each that has been read */
	unsigned int depth;
	uint64_t times[SCRIPT_DEPTH_LIMIT + 1]; /* how often a step at each depth is taken */
	uint64_t work;
};

static char error[400];

/* Only the first error is kept, so callers need not stop at once. */
PRINTF(2, 3) static void refuse(struct parser *parser, const char *format, ...)
{
	va_list arguments;

	if (parser->failed)
		return;
	parser->failed = true;
	snprintf(error, sizeof(error), "%.100s line %u: ", parser->file, parser->line);
	va_start(arguments, format);
	vsnprintf(error + strlen(error), sizeof(error) - strlen(error), format, arguments);
	va_end(arguments);
}

static void refuse_word(struct parser *parser, const char *wanted)
{
	if (*parser->word)
		refuse(parser, "expected %s, and found \"%.60s\"", wanted, parser->word);
	else
		refuse(parser, "expected %s at the end of the line", wanted);
}

static void advance(struct parser *parser)
{
	const char *start = parser->rest + strspn(parser->rest, " \t");
	size_t length = strcspn(start, " \t#");

	memcpy(parser->word, start, length);
	parser->word[length] = '\0';
	parser->rest = start + length;
}

static bool accept(struct parser *parser, const char *word)
{
	if (strcasecmp(parser->word, word) != 0)
		return false;
	advance(parser);
	return true;
}

static void require(struct parser *parser, const char *word)
{
	if (!accept(parser, word))
		refuse_word(parser, word);
}

static uint64_t take_number(struct parser *parser)
{
	uint64_t number = 0;

	if (!parse_number(parser->word, strlen(parser->word), &number))
		refuse_word(parser, "a number of up to 64 bits");
	advance(parser);
	return number;
}

static bool at_name(const struct parser *parser)
{
	return isalpha((unsigned char)parser->word[0]) && !parser->word[1];
}

static char take_name(struct parser *parser)
{
	char name = (char)tolower((unsigned char)parser->word[0]);

	if (name < 'a' || name > 'z' || parser->word[1]) {
		refuse_word(parser, "a name of one letter");
		name = 'a';
	}
	advance(parser);
	return name;
}

static char take_known_name(struct parser *parser)
{
	char name;

	if (accept(parser, "interrupts"))
		return SCRIPT_INTERRUPTS;
	name = take_name(parser);
	if (!(parser->names & BIT(name - 'a')))
		refuse(parser, "no earlier line reads a register as %c", name);
	return name;
}

static reg_t take_register(struct parser *parser)
{
	const struct script_pmu *pmu = parser->script->pmu;
	reg_t reg = 0;

	if (!*parser->word)
		refuse_word(parser, "a register");
	else if (!script_register_named(pmu, parser->word, &reg))
		refuse(parser, "%.60s is no register that a script for %s can reach", parser->word,
		       pmu->name);
	advance(parser);
	return reg;
}

static enum level take_level(struct parser *parser)
{
	if (accept(parser, "user"))
		return LEVEL_USER;
	return accept(parser, "guest") ? LEVEL_GUEST : LEVEL_KERNEL;
}

static uint32_t take_traps(struct parser *parser)
{
	if (!accept(parser, "traps"))
		return SCRIPT_NO_TRAP;
	for_each_bit(trap, SCRIPT_ANY_TRAP) {
		const char *name = script_trap_name(parser->script->pmu, trap);

		if (name && accept(parser, name))
			return BIT(trap);
	}
	return SCRIPT_ANY_TRAP;
}

static uint64_t take_signed(struct parser *parser, bool *negative)
{
	*negative = parser->word[0] == '-' && parser->word[1];
	if (*negative)
		memmove(parser->word, parser->word + 1, strlen(parser->word));
	return *negative ? -take_number(parser) : take_number(parser);
}

static void parse_arguments(struct parser *parser, struct script_access *access)
{
	const struct script_register *call = script_register_at(parser->script->pmu, access->reg);
	bool negative;

	access->arguments.first_points = call->arguments && parser->word[0] == '@';
	if (access->arguments.first_points)
		memmove(parser->word, parser->word + 1, strlen(parser->word));
	for (unsigned int n = 0; n < call->arguments; n++) {
		if (!*parser->word || isalpha((unsigned char)parser->word[0]))
			refuse(parser, "%s takes %u numbers", call->name, call->arguments);
		access->arguments.value[n] = take_signed(parser, &negative);
	}
}

static void parse_access(struct parser *parser, struct script_step *step)
{
	struct script_access *access = &step->access;

	access->reg = take_register(parser);
	if (step->action == SCRIPT_WRITE)
		access->value = take_signed(parser, &access->negative);
	else if (script_is_call(parser->script->pmu, access->reg))
		parse_arguments(parser, access);
	access->reg = AT_LEVEL(take_level(parser), access->reg);
	if (accept(parser, "forced"))
		access->reg |= REG_FORCE;
	if (step->action == SCRIPT_READ && accept(parser, "as")) {
		access->name = take_name(parser);
		parser->names |= BIT(access->name - 'a');
	}
	access->traps = take_traps(parser);
	parser->checks_something = true;
	if (parser->in_handler && ((access->reg & REG_LEVEL) || access->traps != SCRIPT_NO_TRAP))
		refuse(parser, "a handler's accesses are the kernel's, and may not trap");
}

static const struct workload *take_workload(struct parser *parser)
{
	const struct workload *work = script_workload_named(parser->word);

	if (!work)
		refuse_word(parser, "a workload, such as spin_loop");
	advance(parser);
	return work ? work : &spin_loop;
}

static void parse_run(struct parser *parser, struct script_step *step)
{
	struct gate *gate = &step->run.gate;

	step->run.job.work = take_workload(parser);
	step->run.job.loops = take_number(parser);
	step->run.job.level = take_level(parser);
	if (!accept(parser, "start"))
		return;
	gate->open_reg = take_register(parser);
	gate->open = take_number(parser);
	require(parser, "stop");
	gate->shut_reg = take_register(parser);
	gate->shut = take_number(parser);
}

static void parse_expect(struct parser *parser, struct script_step *step)
{
	struct script_expectation *expect = &step->expect;
	const char name = take_known_name(parser);
	const bool outside = accept(parser, "outside");

	parser->checks_something = true;
	if (outside || accept(parser, "in"))
		*expect = script_expect_in(take_workload(parser), outside);
	expect->name = name;
	if (expect->work)
		return;
	if (accept(parser, "-")) {
		if (at_name(parser))
			expect->other = take_known_name(parser);
		else
			expect->offset = take_number(parser);
	}
	expect->mask = accept(parser, "&") ? take_number(parser) : UINT64_MAX;
	expect->most = UINT64_MAX;
	if (accept(parser, ">=")) {
		expect->least = take_number(parser);
	} else if (accept(parser, "<=")) {
		expect->most = take_number(parser);
	} else if (accept(parser, "!=")) {
		expect->least = expect->most = take_number(parser);
		expect->outside = true;
	} else if (accept(parser, "=")) {
		expect->least = take_number(parser);
		expect->most = accept(parser, "to") ? take_number(parser) : expect->least;
	} else {
		refuse_word(parser, "=, !=, >= or <=, with a blank on each side");
	}
	if (expect->least > MIN(expect->most, expect->mask))
		refuse(parser, "the range is empty, or lies outside the mask");
}

static void parse_repeat(struct parser *parser, struct script_step *step)
{
	step->number = take_number(parser);
	if (parser->depth == SCRIPT_DEPTH_LIMIT)
		refuse(parser, "repeats nest at most %u deep", SCRIPT_DEPTH_LIMIT);
	else if (!step->number || step->number > SCRIPT_WORK_LIMIT / parser->times[parser->depth])
		refuse(parser, "a part is repeated 1 to 10,000,000 times in all");
	if (parser->failed)
		return;
	parser->times[parser->depth + 1] = parser->times[parser->depth] * step->number;
	parser->depth++;
}

static void parse_end(struct parser *parser, struct script_step *step)
{
	(void)step;
	if (parser->depth)
		parser->depth--;
	else
		refuse(parser, "this end has no repeat");
}

static void parse_wait(struct parser *parser, struct script_step *step)
{
	require(parser, "interrupts");
	step->number = take_number(parser);
}

static void parse_mask(struct parser *parser, struct script_step *step)
{
	(void)step;
	require(parser, "interrupts");
}

static void parse_reset(struct parser *parser, struct script_step *step)
{
	if (accept(parser, "pmu"))
		step->action = SCRIPT_RESET;
	else if (!accept(parser, "interrupts"))
		refuse_word(parser, "interrupts or pmu");
}

static const struct {
	const char *word;
	void (*parse)(struct parser *parser, struct script_step *step); /* the rest of the line */
} commands[] = {
	[SCRIPT_WRITE] = { "write", parse_access },   [SCRIPT_READ] = { "read", parse_access },
	[SCRIPT_RUN] = { "run", parse_run },	      [SCRIPT_SLEEP] = { "sleep", NULL },
	[SCRIPT_WAIT] = { "wait", parse_wait },	      [SCRIPT_RECOUNT] = { "reset", parse_reset },
	[SCRIPT_EXPECT] = { "expect", parse_expect }, [SCRIPT_REPEAT] = { "repeat", parse_repeat },
	[SCRIPT_END] = { "end", parse_end },	      [SCRIPT_MASK] = { "mask", parse_mask },
	[SCRIPT_UNMASK] = { "unmask", parse_mask },
};

static void add_step(struct parser *parser, const struct script_step *step)
{
	struct script *script = parser->script;
	const char *problem = script_check_step(script->pmu, step);

	parser->work += parser->times[parser->depth];
	if (problem)
		refuse(parser, "%s", problem);
	else if (parser->work > SCRIPT_WORK_LIMIT)
		refuse(parser, "a script takes at most 10,000,000 steps, with its repetitions");
	else if (parser->in_handler && !script_is_access(step))
		refuse(parser, "a handler can only read and write");
	else if (parser->in_handler && script->handler_length == SCRIPT_HANDLER_LIMIT)
		refuse(parser, "a handler has at most %u steps", SCRIPT_HANDLER_LIMIT);
	else if (parser->in_handler)
		script->handler[script->handler_length++] = *step;
	else if (script->length == SCRIPT_STEP_LIMIT)
		refuse(parser, "a script has at most %u steps", SCRIPT_STEP_LIMIT);
	else
		script->step[script->length++] = *step;
}

static void parse_step(struct parser *parser)
{
	struct script_step step;

	memset(&step, 0, sizeof(step));
	step.line = parser->line;
	if (parser->script->pmu->calls_space && !strcasecmp(parser->word, "call"))
		snprintf(parser->word, sizeof(parser->word), "%s", commands[SCRIPT_READ].word);
	while (step.action < ARRAY_SIZE(commands) && !accept(parser, commands[step.action].word))
		step.action++;
	if (step.action == ARRAY_SIZE(commands))
		refuse_word(
			parser,
			"write, read, run, sleep, wait, mask, unmask, reset, expect, repeat, on or end");
	else if (commands[step.action].parse)
		commands[step.action].parse(parser, &step);
	if (!parser->failed)
		add_step(parser, &step);
}

static void parse_pmu(struct parser *parser)
{
	char names[100] = "";

	if (!accept(parser, "pmu"))
		refuse_word(parser, "the PMU's name first, as in \"pmu intel\"");
	parser->script->pmu = script_pmu_named(parser->word);
	if (!parser->script->pmu) {
		for_each_registered(pmu, script_pmus)
			snprintf(names + strlen(names), sizeof(names) - strlen(names), " %s",
				 pmu->name);
		refuse(parser, "this kernel runs no scripts for \"%.60s\", only for:%s",
		       parser->word, names);
	}
	advance(parser);
}

static void parse_line(struct parser *parser)
{
	struct script *script = parser->script;

	if (!script->pmu) {
		parse_pmu(parser);
	} else if (accept(parser, "on")) {
		require(parser, "interrupt");
		if (script->has_handler || parser->depth)
			refuse(parser, "a script has one handler, outside any repeat");
		script->has_handler = parser->in_handler = true;
	} else if (parser->in_handler && accept(parser, "end")) {
		parser->in_handler = false;
	} else {
		parse_step(parser);
	}
	if (*parser->word)
		refuse_word(parser, "the end of the line");
}

const char *script_parse(struct script *script, const struct attachment *text)
{
	struct parser parser = { script, text->name, .line = 1, .times = { 1 } };

	*script = (struct script){ .step = script->step };
	for (unsigned int i = 0; i < text->line_count && !parser.failed; i++) {
		parser.line = text->line[i].number;
		parser.rest = text->line[i].text;
		if (strcspn(parser.rest, "#") > SCRIPT_LINE_LIMIT) {
			refuse(&parser, "a line has at most %u characters", SCRIPT_LINE_LIMIT);
			break;
		}
		advance(&parser);
		if (*parser.word)
			parse_line(&parser);
	}
	if (parser.depth || parser.in_handler)
		refuse(&parser, "the script stops here, and an end is missing");
	if (!parser.checks_something)
		refuse(&parser, "the script stops here, and has no write, read or expect");
	return parser.failed ? error : NULL;
}
