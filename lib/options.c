#include "lib/options.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "lib/loader_words.h"

static char given[OPTIONS_TEXT_LIMIT + 1], ignored[600];
/* Holds the values for the whole boot. */
static char kept[OPTIONS_TEXT_LIMIT + 2];
/* Holds the lists given in several parts. A list moves only when its room doubles, so all fit. */
static char joined[4 * OPTIONS_TEXT_LIMIT];
static size_t kept_length, joined_length;
static char first_error[256], complaint[160];

bool parse_number(const char *text, size_t length, uint64_t *number)
{
	unsigned int base = 10;

	if (length > 2 && text[0] == '0' && tolower((unsigned char)text[1]) == 'x') {
		base = 16;
		text += 2;
		length -= 2;
	}
	*number = 0;
	for (size_t i = 0; i < length; i++) {
		int letter = tolower((unsigned char)text[i]);
		unsigned int digit = isdigit(letter) ? letter - '0' : letter - 'a' + 10;

		if (!isxdigit(letter) || digit >= base || *number > (UINT64_MAX - digit) / base)
			return false;
		*number = *number * base + digit;
	}
	return length > 0;
}

const char *option_flag(const struct option *option, const char *value)
{
	(void)value;
	*(bool *)option->store = true;
	return NULL;
}

const char *option_number(const struct option *option, const char *value)
{
	uint64_t number, most = option->most ? option->most : UINT64_MAX;

	if (!parse_number(value, strlen(value), &number) || number < option->least ||
	    number > most) {
		snprintf(complaint, sizeof(complaint),
			 "expected a number from %" PRIu64 " to %" PRIu64, option->least, most);
		return complaint;
	}
	*(uint64_t *)option->store = number;
	return NULL;
}

const char *option_choice(const struct option *option, const char *value)
{
	const char *choice = option->form;

	for (unsigned int position = 0; *choice; position++) {
		size_t length = strcspn(choice, "|");

		if (length == strlen(value) && !strncasecmp(choice, value, length)) {
			*(unsigned int *)option->store = position;
			return NULL;
		}
		choice += length + (choice[length] == '|');
	}
	snprintf(complaint, sizeof(complaint), "expected %s", option->form);
	return complaint;
}

static size_t room_for(size_t length)
{
	size_t room = 1;

	while (room <= length)
		room *= 2;
	return room;
}

const char *option_list(const struct option *option, const char *value)
{
	const char **list = option->store;
	size_t at = (uintptr_t)*list - (uintptr_t)joined, length, room;

	if (value[0] == ',' || value[strlen(value) - 1] == ',' || strstr(value, ",,"))
		return "the list has an empty entry";
	if (!*list) {
		*list = value;
		return NULL;
	}
	length = strlen(*list);
	room = room_for(length + strlen(",") + strlen(value));
	if (at >= sizeof(joined) || room != room_for(length)) {
		if (room > sizeof(joined) - joined_length)
			return "given too many times; join the lists with commas";
		at = joined_length;
		joined_length += room;
		*list = memcpy(joined + at, *list, length);
	}
	snprintf(joined + at + length, room - length, ",%s", value);
	return NULL;
}

/* Returns NULL, or what is wrong with the word. */
static const char *apply(const char *word)
{
	size_t length = strcspn(word, "=");
	const char *value = word[length] ? word + length + 1 : NULL;

	for_each_registered(option, options) {
		if (strlen(option->name) != length || strncasecmp(option->name, word, length) != 0)
			continue;
		if (!option->form)
			return value ? "this option takes no value" : option->parse(option, "");
		if (value && *value)
			return option->parse(option, value);
		snprintf(complaint, sizeof(complaint), "expected %s=%s", option->name,
			 option->form);
		return complaint;
	}
	return "unknown option; `list` prints them all";
}

/*
 * Copies the next word to the free end of `kept`, without its quotes. Returns what follows the
 * word, or NULL if a quote is not closed.
 */
static const char *copy_word(const char *words)
{
	char *out = kept + kept_length;
	bool quoted = false;

	for (; *words && (quoted || !isspace((unsigned char)*words)); words++) {
		if (*words == '"')
			quoted = !quoted;
		else
			*out++ = *words;
	}
	*out = '\0';
	return quoted ? NULL : words;
}

/* A list that is too long ends in "...". */
static void add_word(char *list, size_t size, const char *word)
{
	size_t length = strlen(list), room = size - length;

	if ((size_t)snprintf(list + length, room, "%s%s", length ? " " : "", word) >= room)
		memcpy(list + size - sizeof("..."), "...", sizeof("..."));
}

static bool belongs_to_loader(const char *word)
{
	if (!loader_word_is_for_linux(word))
		return loader_word_is_about_loading(word);
	add_word(ignored, sizeof(ignored), word);
	return true;
}

static const char *parse(const char *words, bool from_loader)
{
	const char *error = NULL;

	if (strlen(given) + strlen(words) >= OPTIONS_TEXT_LIMIT)
		return "the options are longer than 8191 characters";
	while (*(words += strspn(words, " \t\n\v\f\r"))) {
		const char *word = kept + kept_length, *problem;

		words = copy_word(words);
		if (!words)
			return error ? error : "a quote in the options is never closed";
		if (!*word || (from_loader && belongs_to_loader(word)))
			continue;
		kept_length += strlen(word) + 1;
		add_word(given, sizeof(given), word);
		problem = apply(word);
		if (problem && !error) {
			/* An earlier source's error is the one that gets reported. */
			static char later_error[sizeof(first_error)];
			char *text = *first_error ? later_error : first_error;

			snprintf(text, sizeof(first_error), "%.80s: %s", word, problem);
			error = text;
		}
	}
	return error;
}

const char *options_parse(const char *words)
{
	return parse(words, false);
}

const char *options_parse_command_line(const char *line)
{
	return parse(line + loader_words_name_length(line), true);
}

const char *options_given(void)
{
	return given;
}

const char *options_ignored(void)
{
	return ignored;
}
