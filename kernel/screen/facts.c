#include "kernel/screen/facts.h"

#include <stdio.h>
#include <string.h>

#define PMU_WORDS	 4
#define LEAST_NAME	 12 /* characters that a long serial number leaves to the name */
#define DATE_TO_A_MINUTE "2000-01-01T00:00"

struct screen_facts screen_facts;

const char *screen_comment(const char *line, const char *key)
{
	size_t length;

	/* Nearly every line fails here, and the screen must not slow a run down. */
	if (line[0] != '#' || !line[1] || line[2] != key[0])
		return NULL;
	length = strlen(key);
	return !strncmp(line + 2, key, length) && !strncmp(line + 2 + length, ": ", 2)
		       ? line + length + strlen("# : ")
		       : NULL;
}

static void append(char *line, const char *label, const char *text)
{
	if (*line)
		strlcat(line, "; ", SCREEN_LINE_SIZE);
	strlcat(line, label, SCREEN_LINE_SIZE);
	strlcat(line, text, SCREEN_LINE_SIZE);
}

/* A lone PMU has its whole line. Of several, each has its first words, and a model its name. */
static void add_pmu(const char *text)
{
	static char all_shortened[SCREEN_LINE_SIZE];
	unsigned int words = strncmp(text, MODEL_PREFIX, strlen(MODEL_PREFIX)) != 0 ? PMU_WORDS : 1;
	char shortened[SCREEN_LINE_SIZE];
	size_t length = 0;

	if (!strncmp(text, "soft ", strlen("soft ")))
		return;
	while (text[length] && (text[length] != ' ' || --words))
		length++;
	strlcpy(shortened, text, MIN(length + 1, sizeof(shortened)));
	append(all_shortened, "", shortened);
	strlcpy(screen_facts.pmus, screen_facts.pmu_count++ ? all_shortened : text,
		SCREEN_LINE_SIZE);
}

bool screen_facts_take(const char *line)
{
	static const struct {
		const char *key;
		char *field;
	} copied[] = {
		{ "build", screen_facts.build },
		{ "machine", screen_facts.name },
		{ "date", screen_facts.date },
		{ "identity: serial", screen_facts.serial },
		{ "identity: firmware", screen_facts.firmware },
		{ "cpu", screen_facts.cpu },
	};
	const char *text;

	for (size_t i = 0; i < ARRAY_SIZE(copied); i++) {
		text = screen_comment(line, copied[i].key);
		if (text) {
			strlcpy(copied[i].field, text, SCREEN_LINE_SIZE);
			return true;
		}
	}
	if ((text = screen_comment(line, "hypervisor")) && strcmp(text, "none") != 0) {
		append(screen_facts.platform, "hypervisor ", text);
	} else if ((text = screen_comment(line, "mode"))) {
		append(screen_facts.platform, "", text);
	} else if ((text = screen_comment(line, "cpus"))) {
		append(screen_facts.platform, "CPUs ", text);
		screen_facts.cpus_are_named = true;
	} else if ((text = screen_comment(line, "pmu"))) {
		add_pmu(text);
	}
	return text;
}

unsigned int screen_failures(void)
{
	return screen_facts.results[RESULT_FAIL] + screen_facts.results[RESULT_ERROR];
}

char *screen_machine(char *text, size_t size)
{
	const char *label = *screen_facts.serial ? ", serial " : "";
	size_t rest = strlen(label) + strlen(screen_facts.serial) + 1;
	size_t room = size > rest + LEAST_NAME ? size - rest : LEAST_NAME;

	snprintf(text, size, "%.*s%s%s", (int)screen_fit(screen_facts.name, room),
		 screen_facts.name, label, screen_facts.serial);
	return text;
}

void screen_draw_title(unsigned int columns)
{
	static const char start[] = " pmutest  ";
	unsigned int left = strlen(start), right = columns - sizeof(DATE_TO_A_MINUTE);
	char text[SCREEN_LINE_SIZE], date[sizeof(DATE_TO_A_MINUTE)];

	strlcpy(date, screen_facts.date, sizeof(date));
	date[strlen("2000-01-01")] = *date ? ' ' : '\0';
	screen_text(0, 0, left, start, INK(BLACK, GREY));
	screen_text(left, 0, right - left, screen_machine(text, right - left), INK(BLACK, GREY));
	screen_text(right, 0, sizeof(date), date, INK(BLACK, GREY));
}
