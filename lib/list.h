/* Walking a comma-separated list without changing it. */
#pragma once

#include "lib/bits.h"

static inline size_t entry_length(const char *entry)
{
	size_t length = 0;

	while (entry[length] && entry[length] != ',')
		length++;
	return length;
}

/* Declares `entry` and `length`. A NULL list is empty, and a comma at its end adds no entry. */
#define for_each_entry(entry, length, list)                                       \
	for (size_t length = 0, entry##_once = 1; entry##_once; entry##_once = 0) \
		for (const char *entry = (list);                                  \
		     (entry) && *(entry) && ((length) = entry_length(entry), 1);  \
		     (entry) += (length) + ((entry)[length] == ','))
