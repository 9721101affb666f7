#include "lib/phrase.h"

#include <stdio.h>
#include <string.h>

enum { KIND_NARROW, KIND_WIDE, KIND_TEXT };

static bool is_modifier(char letter)
{
	return (letter >= '0' && letter <= '9') || letter == '#' || letter == '-' ||
	       letter == '+' || letter == '.' || letter == 'l' || letter == 'z';
}

/* From a percent sign to its conversion letter. */
static const char *conversion_end(const char *percent, bool *wide)
{
	*wide = false;
	for (percent++; is_modifier(*percent); percent++)
		*wide |= *percent == 'l' || *percent == 'z';
	return percent;
}

static void learn_format(struct phrase *phrase, const char *format)
{
	bool wide;

	*phrase = (struct phrase){ .format = format };
	for (; *format && phrase->count < PHRASE_ARGUMENTS; format++) {
		if (*format != '%')
			continue;
		format = conversion_end(format, &wide);
		if (*format != '%')
			phrase->kind[phrase->count++] = *format == 's' ? KIND_TEXT
							: wide	       ? KIND_WIDE
								       : KIND_NARROW;
	}
}

void phrase_capture(struct phrase *phrase, const char *format, va_list arguments)
{
	/* A loop captures the same phrase thousands of times, with counters running. */
	if (phrase->format != format)
		learn_format(phrase, format);
	for (unsigned int i = 0; i < phrase->count; i++) {
		if (phrase->kind[i] == KIND_TEXT)
			phrase->argument[i] = (uintptr_t)va_arg(arguments, const char *);
		else
			phrase->argument[i] = phrase->kind[i] == KIND_WIDE
						      ? va_arg(arguments, uint64_t)
						      : va_arg(arguments, unsigned int);
	}
}

void phrase_set(struct phrase *phrase, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	phrase_capture(phrase, format, arguments);
	va_end(arguments);
}

bool phrase_equal(const struct phrase *a, const struct phrase *b)
{
	return a->format == b->format && !memcmp(a->argument, b->argument, sizeof(a->argument));
}

static size_t format_one(char *text, size_t size, const char *conversion, bool wide, uint64_t value)
{
	if (conversion[strlen(conversion) - 1] == 's')
		return snprintf(text, size, conversion, value ? (char *)(uintptr_t)value : "?");
	if (wide)
		return snprintf(text, size, conversion, value);
	return snprintf(text, size, conversion, (unsigned int)value);
}

char *phrase_format(const struct phrase *phrase, char *text, size_t size)
{
	const char *format = phrase->format ? phrase->format : "";
	unsigned int count = 0;
	size_t length = 0;

	for (; *format && length + 1 < size; format++) {
		const char *start = format;
		char conversion[16];
		bool wide;

		if (*format == '%')
			format = conversion_end(format, &wide);
		if (format == start || *format == '%') {
			text[length++] = *format;
			continue;
		}
		if (count == PHRASE_ARGUMENTS)
			break;
		snprintf(conversion, sizeof(conversion), "%.*s", (int)(format - start + 1), start);
		length += format_one(text + length, size - length, conversion, wide,
				     phrase->argument[count++]);
	}
	text[MIN(length, size - 1)] = '\0';
	return text;
}
