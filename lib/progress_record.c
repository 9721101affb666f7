#include "lib/progress_record.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "lib/crc32.h"
#include "lib/options.h"

/*
 * The first line has the checksum of the other lines, and line feeds fill the rest:
 *
 *   pmutest progress 1 0x5b1e07c2
 *   machine 0x0c4f9d11
 *   options 0x00000000
 *   running ibs.op.samples
 *   died 1 ibs.op.samples
 */
#define FIRST_WORDS "pmutest progress 1 "
#define NUMBER	    "0x%08" PRIx32 "\n"
#define BODY	    (sizeof(FIRST_WORDS "0x12345678\n") - 1)

_Static_assert((PROGRESS_DEATH_LIMIT + 3) * (PROGRESS_NAME_SIZE + 8) + BODY < PROGRESS_RECORD_SIZE,
	       "the longest record must fit");

void progress_record_format(const struct progress_record *record, char text[PROGRESS_RECORD_SIZE])
{
	char first[BODY + 1];
	size_t end = BODY;

	end += snprintf(text + end, PROGRESS_RECORD_SIZE - end,
			"machine " NUMBER "options " NUMBER "running %s\n", record->machine,
			record->options, record->running);
	for (unsigned int i = 0; i < record->deaths; i++)
		end += snprintf(text + end, PROGRESS_RECORD_SIZE - end, "died %u %s\n",
				record->death[i].count, record->death[i].test);
	snprintf(first, sizeof(first), FIRST_WORDS NUMBER, crc32_add(0, text + BODY, end - BODY));
	memcpy(text, first, BODY);
	memset(text + end, '\n', PROGRESS_RECORD_SIZE - end);
}

struct reader {
	const char *at, *end;
};

/* If the next line starts with `key`, takes it and copies the rest. */
static bool take_line(struct reader *reader, const char *key, char *value, size_t size)
{
	const char *stop = memchr(reader->at, '\n', reader->end - reader->at);
	size_t length = stop ? stop - reader->at : 0, skipped = strlen(key);

	if (length < skipped || length - skipped >= size || memcmp(reader->at, key, skipped) != 0)
		return false;
	memcpy(value, reader->at + skipped, length - skipped);
	value[length - skipped] = '\0';
	reader->at = stop + 1;
	return true;
}

static bool take_number(struct reader *reader, const char *key, uint32_t *number)
{
	char text[sizeof("0x12345678")];
	uint64_t wide;

	if (!take_line(reader, key, text, sizeof(text)) || !parse_number(text, strlen(text), &wide))
		return false;
	*number = wide;
	return true;
}

static bool take_death(struct reader *reader, struct death *death)
{
	char text[sizeof("1 ") - 1 + PROGRESS_NAME_SIZE] = "";

	if (!take_line(reader, "died ", text, sizeof(text)) || text[0] < '1' ||
	    text[0] > '0' + PROGRESS_COUNT_LIMIT || text[1] != ' ')
		return false;
	death->count = text[0] - '0';
	memcpy(death->test, text + 2, sizeof(death->test));
	return true;
}

bool progress_record_parse(struct progress_record *record, const char text[PROGRESS_RECORD_SIZE])
{
	struct reader reader = { text, text + PROGRESS_RECORD_SIZE };
	uint32_t checksum;

	*record = (struct progress_record){ 0 };
	if (take_number(&reader, FIRST_WORDS, &checksum) &&
	    take_number(&reader, "machine ", &record->machine) &&
	    take_number(&reader, "options ", &record->options) &&
	    take_line(&reader, "running ", record->running, sizeof(record->running))) {
		while (record->deaths < PROGRESS_DEATH_LIMIT &&
		       take_death(&reader, &record->death[record->deaths]))
			record->deaths++;
		if (checksum == crc32_add(0, text + BODY, reader.at - text - BODY))
			return true;
	}
	*record = (struct progress_record){ 0 };
	return false;
}
