/*
 * What one boot leaves for the next, in case the machine dies. It is text of a fixed size, so that
 * it can be overwritten in place, with a checksum that tells a torn copy.
 */
#pragma once

#include "lib/bits.h"

#define PROGRESS_RECORD_SIZE 4096
#define PROGRESS_NAME_SIZE   96
#define PROGRESS_DEATH_LIMIT 32
#define PROGRESS_COUNT_LIMIT 9

struct progress_record {
	uint32_t machine, options;	  /* checksums, which tell one run from another */
	char running[PROGRESS_NAME_SIZE]; /* empty once the run has a verdict */
	struct death {
		char test[PROGRESS_NAME_SIZE];
		unsigned int count; /* 1 to PROGRESS_COUNT_LIMIT */
	} death[PROGRESS_DEATH_LIMIT];
	unsigned int deaths;
};

void progress_record_format(const struct progress_record *record, char text[PROGRESS_RECORD_SIZE]);
/* False, with an empty record, unless the text is just what the function above writes. */
bool progress_record_parse(struct progress_record *record, const char text[PROGRESS_RECORD_SIZE]);
