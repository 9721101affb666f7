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
/* Absent unless the whole part is there. */
struct bytes bytes_part(struct bytes bytes, size_t offset, size_t size);
bool bytes_match(struct bytes bytes, size_t offset, const char *text);
/* The checksum of ACPI and SMBIOS. Absent bytes have none. */
bool bytes_sum_to_zero(struct bytes bytes);
/* Adds the bytes to a string, after a blank if it is not empty; '?' stands for all but ASCII. */
void bytes_append_word(struct bytes word, char *text, size_t size);
