/* "LZ4 Block Format Description", and the legacy frame of "LZ4 Frame Format Description". */
#include "lib/unpack.h"

#define LEGACY_MAGIC	 0x184c2102
#define HEADER_SIZE	 8
#define TOKEN_LITERALS	 BITS(7, 4)
#define TOKEN_MATCH	 BITS(3, 0)
#define LENGTH_CONTINUES 15
#define SHORTEST_MATCH	 4

static size_t little_endian(const uint8_t *bytes, size_t width)
{
	size_t value = 0;

	while (width--)
		value = value << 8 | bytes[width];
	return value;
}

static size_t take_length(const uint8_t **in, size_t length)
{
	for (bool more = length == LENGTH_CONTINUES; more; (*in)++) {
		length += **in;
		more = **in == UINT8_MAX;
	}
	return length;
}

/* Byte by byte and upward, since a match may overlap its own output. */
static uint8_t *copy(uint8_t *to, const uint8_t *from, size_t length)
{
	for (size_t n = 0; n < length; n++)
		to[n] = from[n];
	return to + length;
}

void unpack_in_place(uint8_t *data, uint8_t *limit)
{
	const uint8_t *in;
	uint8_t *moved;
	size_t size;

	if (little_endian(data, 4) != LEGACY_MAGIC)
		return;
	/* From the far end, the output never catches up with the input. */
	size = little_endian(data + 4, 4);
	in = moved = limit - size;
	while (size--)
		moved[size] = data[HEADER_SIZE + size];

	for (;;) {
		uint8_t token = *in++;
		size_t length = take_length(&in, field_get(TOKEN_LITERALS, token)), distance;

		data = copy(data, in, length);
		in += length;
		if (in >= limit)
			return;
		distance = little_endian(in, 2);
		in += 2;
		length = take_length(&in, field_get(TOKEN_MATCH, token)) + SHORTEST_MATCH;
		data = copy(data, data - distance, length);
	}
}
