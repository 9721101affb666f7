#include "tests/portable/event/list.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "lib/cpuset.h"
#include "lib/glob.h"
#include "lib/memory.h"
#include "lib/options.h"

#define RELATION_LIMIT 256
#define WORD_SIZE      (EVENT_NAME_LIMIT + 2)

/* Copies the next word, cut one character past the limit. False at the end of the line. */
static bool next_word(const char **text, char word[WORD_SIZE])
{
	size_t length = strcspn(*text, " ");

	strlcpy(word, *text, MIN(length + 1, WORD_SIZE));
	*text += length + strspn(*text + length, " ");
	return length;
}

static const char *value_of(const char *word, const char *key)
{
	return strncasecmp(word, key, strlen(key)) ? NULL : word + strlen(key);
}

static const char *parse_counters(struct listed_event *event, const char *value)
{
	struct cpuset set = { 0 };

	event->limits_unknown = !strcasecmp(value, "unknown");
	if (event->limits_unknown)
		return NULL;
	if (cpuset_parse(&set, value) || cpuset_next(&set, 64) != CPU_LIMIT || !set.word[0])
		return "counters= takes numbers below 64, such as 0-3,5, or `unknown`";
	event->counters = set.word[0];
	return NULL;
}

static const char *parse_msr(struct listed_event *event, const char *value)
{
	size_t length = strcspn(value, ":");
	uint64_t address;

	if (!value[length] || !parse_number(value, length, &address) || !address || address >> 32 ||
	    !parse_number(value + length + 1, strlen(value + length + 1), &event->msr_value))
		return "msr= takes ADDRESS:VALUE, such as 0x1a6:0x10001";
	event->msr = address;
	return NULL;
}

static const char *parse_attribute(struct listed_event *event, const char *word)
{
	const char *value;
	uint64_t core;

	if ((value = value_of(word, "counters=")))
		return parse_counters(event, value);
	if ((value = value_of(word, "msr=")))
		return parse_msr(event, value);
	if (!(value = value_of(word, "core=")))
		return "after an event's code, expected counters=, msr= or core=";
	if (!parse_number(value, strlen(value), &core) || core > UINT8_MAX)
		return "core= takes a core type such as 0x20";
	event->core = core;
	return NULL;
}

static const char *parse_event(struct event_list *list, const char *text)
{
	struct listed_event *event = &list->event[list->events];
	char word[WORD_SIZE], *name;
	const char *error = NULL;

	if (list->events++ == EVENT_LIST_LIMIT)
		return "a list holds at most 8,192 events";
	if (!next_word(&text, word) || strlen(word) > EVENT_NAME_LIMIT)
		return "expected an event's name, of at most 120 characters";
	name = memory_alloc(strlen(word) + 1, 1, ANY_DOMAIN);
	event->name = memcpy(name, word, strlen(word));
	if (!next_word(&text, word) || !parse_number(word, strlen(word), &event->code))
		return "expected the event's code after its name, such as 0x01c4";
	while (!error && next_word(&text, word))
		error = parse_attribute(event, word);
	return error;
}

static const char *add_term(const struct event_list *list, struct event_relation *relation,
			    const char *name)
{
	if (relation->terms == RELATION_TERM_LIMIT)
		return "a relation holds at most 16 events";
	for (unsigned int i = 0; i < list->events; i++) {
		if (!strcasecmp(list->event[i].name, name)) {
			relation->term[relation->terms++] = i;
			return NULL;
		}
	}
	return "a relation names an event that no earlier line gives";
}

static const char *parse_relation(struct event_list *list, const char *text)
{
	static const char form[] =
		"expected a relation such as `A + B = C` or `A <= B`, with blanks";
	struct event_relation *relation = &list->relation[list->relations];
	char word[WORD_SIZE];

	if (list->relations++ == RELATION_LIMIT)
		return "a list holds at most 256 relations";
	relation->text = text;
	while (next_word(&text, word)) {
		const char *error = add_term(list, relation, word);

		if (error)
			return error;
		if (!next_word(&text, word))
			return relation->left ? NULL : form;
		if (!strcmp(word, "+"))
			continue;
		relation->is_equality = !strcmp(word, "=");
		if (relation->left || (!relation->is_equality && strcmp(word, "<=") != 0))
			return form;
		relation->left = relation->terms;
	}
	return form;
}

static const char *parse_line(struct event_list *list, const char *text)
{
	char word[WORD_SIZE];

	next_word(&text, word);
	if (!strcasecmp(word, "event"))
		return parse_event(list, text);
	if (!strcasecmp(word, "relation"))
		return parse_relation(list, text);
	if (strcasecmp(word, "cpu") != 0 || !*text)
		return "expected `cpu GLOB`, `event NAME CODE` or `relation`";
	list->cpu[list->cpus++] = text;
	return NULL;
}

const char *event_list_parse(struct event_list *list, const struct attachment *file,
			     unsigned int spare)
{
	static char message[300];
	unsigned int lines = file ? file->line_count : 0;

	*list = (struct event_list){
		.event = memory_alloc((MIN(lines, EVENT_LIST_LIMIT) + spare) * sizeof(*list->event),
				      1, ANY_DOMAIN),
		.relation = memory_alloc(MIN(lines, RELATION_LIMIT) * sizeof(*list->relation), 1,
					 ANY_DOMAIN),
		.cpu = memory_alloc(lines * sizeof(*list->cpu), 1, ANY_DOMAIN),
	};
	for (unsigned int i = 0; i < lines; i++) {
		const char *error = parse_line(list, file->line[i].text);

		if (error) {
			snprintf(message, sizeof(message), "%s line %u: %s", file->name,
				 file->line[i].number, error);
			return message;
		}
	}
	if (!file || list->events)
		return NULL;
	snprintf(message, sizeof(message), "%s lists no event", file->name);
	return message;
}

bool event_list_is_for(const struct event_list *list, const char *cpu_name)
{
	char padded[128];

	/* A glob such as "model 0x6a *" must not need anything after the number. */
	snprintf(padded, sizeof(padded), "%s ", cpu_name);
	for (unsigned int i = 0; i < list->cpus; i++)
		if (glob_matches(list->cpu[i], strlen(list->cpu[i]), cpu_name) ||
		    glob_matches(list->cpu[i], strlen(list->cpu[i]), padded))
			return true;
	return false;
}
