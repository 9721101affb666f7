#include <string.h>

#include "lib/firmware_bytes.h"

static const void *(*mapper)(uint64_t address, size_t size);

void firmware_set_mapper(const void *(*map)(uint64_t address, size_t size))
{
	mapper = map;
}

struct bytes firmware_bytes(uint64_t address, size_t size)
{
	if (!address || address + size < address)
		return (struct bytes){ 0 };

	const void *data = mapper ? mapper(address, size) : (const void *)(uintptr_t)address;

	return (struct bytes){ data, data ? size : 0 };
}

struct bytes bytes_part(struct bytes bytes, size_t offset, size_t size)
{
	if (offset >= bytes.size || size > bytes.size - offset)
		return (struct bytes){ 0 };
	return (struct bytes){ bytes.data + offset, size };
}

uint64_t bytes_field(struct bytes bytes, size_t offset, size_t width)
{
	struct bytes field = bytes_part(bytes, offset, width);
	uint64_t value = 0;

	while (field.size)
		value = value << 8 | field.data[--field.size];
	return value;
}

bool bytes_match(struct bytes bytes, size_t offset, const char *text)
{
	for (; *text; text++, offset++)
		if (bytes_field(bytes, offset, 1) != (uint8_t)*text)
			return false;
	return true;
}

bool bytes_sum_to_zero(struct bytes bytes)
{
	uint8_t sum = 0;

	for (size_t i = 0; i < bytes.size; i++)
		sum += bytes.data[i];
	return bytes.size && !sum;
}

void bytes_append_word(struct bytes word, char *text, size_t size)
{
	size_t length = strlen(text);

	if (length && word.size && length + 2 < size)
		text[length++] = ' ';
	for (size_t i = 0; i < word.size && length + 1 < size; i++) {
		/* A lab's pattern for "# result: " may match in mid-line. */
		bool is_plain =
			word.data[i] >= ' ' && word.data[i] <= '~' && !bytes_match(word, i, "# ");

		text[length++] = (char)(is_plain ? word.data[i] : '?');
	}
	text[length] = '\0';
}
