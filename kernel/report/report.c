#include "kernel/report/report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "drivers/console/console.h"
#include "kernel/runner/observer.h"
#include "lib/crc32.h"

#define CUT_MARK "..."

const char *const report_verdict_names[] = {
	[VERDICT_ERROR] = "ERROR",	     [VERDICT_FAIL] = "FAIL",
	[VERDICT_NO_PMU] = "NO-PMU",	     [VERDICT_PASS] = "PASS",
	[VERDICT_MODEL_PASS] = "MODEL-PASS",
};

/* A soak run leaves lines out of the saved copy, so each copy has a checksum of its own. */
static uint32_t console_crc, saved_crc;
static const char *(*save)(const char *text, size_t length);
static const char *save_error;
static char unsaved[16 * KIB];
static size_t unsaved_length;
static bool saving = true;

static void save_now(void)
{
	if (save && unsaved_length && !save_error)
		save_error = save(unsaved, unsaved_length);
	unsaved_length = 0;
}

static void to_file(const char *line, size_t length)
{
	if (unsaved_length + length > sizeof(unsaved))
		save_now();
	memcpy(unsaved + unsaved_length, line, length);
	unsaved_length += length;
}

/* `line` has room for one more character. */
static void emit(char *line)
{
	size_t length = strlen(line);

	while (length && line[length - 1] == ' ')
		length--;
	line[length] = '\0';
	for (char *at = line; *at; at++)
		if (*at < ' ' || *at > '~')
			*at = '?';
	observers_notify(line, line);
	line[length++] = '\n';
	console_crc = crc32_add(console_crc, line, length);
	console_write(line, length);
	if (save && saving) {
		saved_crc = crc32_add(saved_crc, line, length);
		to_file(line, length);
	}
}

static void append_formatted(char *text, size_t size, const char *format, va_list arguments)
{
	size_t length = strlen(text);

	if (length + vsnprintf(text + length, size - length, format, arguments) >= size)
		memcpy(text + size - sizeof(CUT_MARK), CUT_MARK, sizeof(CUT_MARK));
}

void report_append(char *text, size_t size, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	append_formatted(text, size, format, arguments);
	va_end(arguments);
}

static void emit_formatted(const char *key, const char *format, va_list arguments)
{
	char line[REPORT_LINE_LIMIT + 2];

	*line = '\0';
	if (key)
		snprintf(line, sizeof(line), "# %s: ", key);
	append_formatted(line, REPORT_LINE_LIMIT + 1, format, arguments);
	emit(line);
}

void report_line(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	emit_formatted(NULL, format, arguments);
	va_end(arguments);
}

void report_comment(const char *key, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	emit_formatted(key, format, arguments);
	va_end(arguments);
}

void report_yaml_text(const char *key, const char *text)
{
	char quoted[REPORT_LINE_LIMIT - 64];
	size_t length = 0;

	for (; *text && length + 2 < sizeof(quoted); text++) {
		if (*text == '"' || *text == '\\')
			quoted[length++] = '\\';
		quoted[length++] = *text;
	}
	quoted[length] = '\0';
	report_line("  %s: \"%s%s\"", key, quoted, *text ? CUT_MARK : "");
}

void report_open(const struct firmware *firmware)
{
	save = firmware ? firmware->save : NULL;
	/* The firmware or the loader may not have ended its last line. */
	console_write("\n", 1);
	report_line("TAP version 13");
	report_comment("pmutest", "format %d", REPORT_FORMAT);
}

void report_save_lines(bool wanted)
{
	saving = wanted;
}

void report_flush(void)
{
	bool was_saving = !save_error;

	save_now();
	if (was_saving && save_error)
		report_comment("note", "the report is not being saved: %s", save_error);
	console_drain();
}

const char *report_save_error(void)
{
	return save_error;
}

static size_t format_ending(char *text, size_t size, uint32_t crc, enum verdict verdict)
{
	char last[32];

	crc = crc32_add(
		crc, last,
		snprintf(last, sizeof(last), "# result: %s\n", report_verdict_names[verdict]));
	return snprintf(text, size, "# checksum: crc32 %08" PRIx32 "\n%s", crc, last);
}

void report_close(enum verdict verdict)
{
	char ending[64];

	saving = true;
	report_flush();
	/* Write the file first: whoever sees the verdict on a console may cut the power at once. */
	to_file(ending, format_ending(ending, sizeof(ending), saved_crc, verdict));
	report_flush();
	console_write(ending, format_ending(ending, sizeof(ending), console_crc, verdict));
	console_drain();
}
