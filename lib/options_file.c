#include "lib/options_file.h"

#include <stdio.h>

#include "lib/options.h"
#include "lib/text_file.h"

static bool joins_words(char character)
{
	return character == '=' || character == ',';
}

static const char *apply_line(struct text_line *line)
{
	char *out = line->text;

	if (line->problem || !line->length)
		return line->problem;
	for (const char *in = line->text; *in; in++)
		if (*in != ' ' || !(joins_words(out[-1]) || joins_words(in[1])))
			*out++ = *in;
	*out = '\0';
	return options_parse(line->text);
}

const char *options_file_parse(const char *name, const void *bytes, size_t size)
{
	static char error[340];
	static struct text_line line;
	struct text_file file;
	bool failed = false;

	if (!size)
		return NULL;
	if (size > OPTIONS_FILE_LIMIT || text_file_is_rich_text(bytes, size)) {
		snprintf(error, sizeof(error), "%s is %s", name,
			 size > OPTIONS_FILE_LIMIT ? "larger than 256 KiB"
						   : "rich text; save it as plain text");
		return error;
	}
	file = text_file_open(bytes, size);
	while (text_file_read_line(&file, &line)) {
		const char *problem = apply_line(&line);

		if (problem && !failed)
			snprintf(error, sizeof(error), "%s line %u: %s", name, file.line_number,
				 problem);
		failed |= problem != NULL;
	}
	return failed ? error : NULL;
}
