/* Reading firmware's tables without trusting their lengths or their alignment. */
#pragma once

#include "lib/bits.h"

struct bytes {
	const uint8_t *data;
	size_t size; /* 0: absent */
};

/*
 * For machines whose tables are not all mapped. The hook makes a physical range readable and
 * returns it, or NULL. Without a hook, every address but 0 is taken to be mapped one to one.
 */
void firmware_set_mapper(const void *(*map)(uint64_t address, size_t size));
struct bytes firmware_bytes(uint64_t address, size_t size);

/* A little-endian field. One that reaches past the end is 0, as in an older, shorter table. */
uint64_t bytes_field(struct bytes bytes, size_t offset, size_t width);
/* Returns size 0 unless the whole part lies within `bytes`. */
struct bytes bytes_part(struct bytes bytes, size_t offset, size_t size);
bool bytes_match(struct bytes bytes, size_t offset, const char *text);
/* Checks an ACPI or SMBIOS checksum. False for size 0. */
bool bytes_sum_to_zero(struct bytes bytes);
/*
 * Appends the bytes to `text`, after a space if it is not empty. Unprintable bytes become '?', and
 * so does a '#' that could start a comment of the report.
 */
void bytes_append_word(struct bytes word, char *text, size_t size);
