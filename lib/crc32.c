#include "lib/crc32.h"

#define REFLECTED_POLYNOMIAL 0xedb88320U

uint32_t crc32_add(uint32_t crc, const void *bytes, size_t length)
{
	crc = ~crc;
	for (const uint8_t *byte = bytes; length--; byte++) {
		crc ^= *byte;
		for (int bit = 0; bit < 8; bit++)
			crc = (crc >> 1) ^ (REFLECTED_POLYNOMIAL & -(crc & 1));
	}
	return ~crc;
}
