#include "lib/deferred_format.h"

#include <stdio.h>
#include <string.h>

#define ELLIPSIS "..."

enum { KIND_NARROW, KIND_WIDE, KIND_TEXT };

static bool is_modifier(char letter)
{
	return (letter >= '0' && letter <= '9') || letter == '#' || letter == '-' ||
	       letter == '+' || letter == '.' || letter == 'l' || letter == 'z';
}

/* Returns the conversion letter that belongs to this percent sign. */
static const char *conversion_end(const char *percent, bool *wide)
{
	*wide = false;
	for (percent++; is_modifier(*percent); percent++)
		*wide |= *percent == 'l' || *percent == 'z';
	return percent;
}

static void learn_format(struct deferred_format *deferred, const char *format)
{
	bool wide;

	*deferred = (struct deferred_format){ .format = format };
	for (; *format && deferred->count < DEFERRED_FORMAT_ARGUMENTS; format++) {
		if (*format != '%')
			continue;
		format = conversion_end(format, &wide);
		if (*format != '%')
			deferred->kind[deferred->count++] = *format == 's' ? KIND_TEXT
							    : wide	   ? KIND_WIDE
									   : KIND_NARROW;
	}
}

void deferred_format_capture(struct deferred_format *deferred, const char *format,
			     va_list arguments)
{
	/* Test loops capture one format thousands of times while counters run, so parse it once. */
	if (deferred->format != format)
		learn_format(deferred, format);
	for (unsigned int i = 0; i < deferred->count; i++) {
		if (deferred->kind[i] == KIND_TEXT)
			deferred->argument[i] = (uintptr_t)va_arg(arguments, const char *);
		else
			deferred->argument[i] = deferred->kind[i] == KIND_WIDE
							? va_arg(arguments, uint64_t)
							: va_arg(arguments, unsigned int);
	}
}

void deferred_format_set(struct deferred_format *deferred, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	deferred_format_capture(deferred, format, arguments);
	va_end(arguments);
}

bool deferred_format_equal(const struct deferred_format *a, const struct deferred_format *b)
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

char *deferred_format_print(const struct deferred_format *deferred, char *text, size_t size)
{
	const char *format = deferred->format ? deferred->format : "";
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
		if (count == DEFERRED_FORMAT_ARGUMENTS) {
			length += snprintf(text + length, size - length, ELLIPSIS);
			format = "";
			break;
		}
		snprintf(conversion, sizeof(conversion), "%.*s", (int)(format - start + 1), start);
		length += format_one(text + length, size - length, conversion, wide,
				     deferred->argument[count++]);
	}
	text[MIN(length, size - 1)] = '\0';
	if ((*format || length >= size) && size >= sizeof(ELLIPSIS))
		memcpy(text + size - sizeof(ELLIPSIS), ELLIPSIS, sizeof(ELLIPSIS));
	return text;
}
