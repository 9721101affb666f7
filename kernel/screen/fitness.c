#include "kernel/screen/fitness.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "kernel/report/report.h"
#include "kernel/runner/suite.h"
#include "kernel/screen/faults.h"

#define ANSWER_LIMIT 32
#define INDENT	     3

static struct answer {
	const struct target *target;
	char use[24], word[8], reason[SCREEN_LINE_SIZE];
} answers[ANSWER_LIMIT];
static unsigned int answer_count;

#define for_each_answer(each) \
	for (const struct answer *(each) = answers; (each) < answers + answer_count; (each)++)

/* Copies the text up to the next colon, and returns what follows. */
static const char *take_field(const char *text, char *field, size_t size)
{
	size_t length = strcspn(text, ":");

	strlcpy(field, text, MIN(length + 1, size));
	return text + length + strspn(text + length, ": ");
}

void screen_fitness_add(const char *text)
{
	char pmu[TARGET_NAME_LIMIT];

	text = take_field(text, pmu, sizeof(pmu));
	for_each_target(target) {
		struct answer *answer = &answers[answer_count];

		/* A healthy model's "yes" must not be taken for the machine's. */
		if (strcmp(target->name, pmu) != 0 || answer_count == ANSWER_LIMIT ||
		    (target->kind != TARGET_NATIVE && !target->failed))
			continue;
		answer->target = target;
		text = take_field(text, answer->use, sizeof(answer->use));
		text = take_field(text, answer->word, sizeof(answer->word));
		strlcpy(answer->reason, text, sizeof(answer->reason));
		answer_count++;
	}
}

static bool is(const struct answer *answer, const char *word)
{
	return !strcmp(answer->word, word);
}

bool screen_fitness_list_unfit(char *text, size_t size)
{
	*text = '\0';
	for_each_answer(answer) if (answer->target->kind == TARGET_NATIVE && is(answer, "no") &&
				    !strstr(text, answer->use))
		report_append(text, size, "%s%s", *text ? ", " : "", answer->use);
	return *text;
}

static unsigned int fault_behind(const struct answer *answer)
{
	unsigned int number = 0;
	char word[TEST_NAME_LIMIT];

	for (const char *at = answer->reason; is(answer, "no") && *at && !number;) {
		size_t length = strcspn(at, " ");

		strlcpy(word, at, MIN(length + 1, sizeof(word)));
		number = screen_fault_number(word);
		at += length + strspn(at + length, " ");
	}
	return number;
}

static void write_answer(struct pen *pen, const struct answer *answer)
{
	enum colour colour = is(answer, "no") ? LIGHT_RED : GREY;
	unsigned int fault = fault_behind(answer);
	char text[24] = "";

	report_append(text, sizeof(text), fault ? "%s (%u)" : "%s", answer->word, fault);
	pen_reserve(pen, strlen(answer->use) + strlen(": ") + strlen(text));
	pen_write(pen, WHITE, "%c%s: ", toupper((unsigned char)answer->use[0]), answer->use + 1);
	pen_write(pen, is(answer, "yes") ? LIGHT_GREEN : colour, "%s   ", text);
}

void screen_fitness_write(struct pen *pen)
{
	const struct answer *last = answers + answer_count - !!answer_count;

	for_each_answer(answer)
	{
		const struct target *target = answer->target;
		bool is_named = answers->target != last->target || target->kind != TARGET_NATIVE;

		if (answer == answers || target != answer[-1].target) {
			pen_start(pen, 0, is_named ? INDENT : 0);
			if (is_named)
				pen_write(pen, LIGHT_CYAN, "%s  ", target->name);
		}
		write_answer(pen, answer);
		if (answer == last || target != answer[1].target)
			pen_end(pen);
	}
}

void screen_fitness_write_reasons(struct pen *pen)
{
	for_each_answer(answer)
	{
		if (!is(answer, "no") || fault_behind(answer))
			continue;
		pen_start(pen, 0, INDENT);
		pen_write(pen, LIGHT_RED, "Not fit for %s: ", answer->use);
		pen_write(pen, GREY, "%s", answer->reason);
		pen_end(pen);
	}
}
