#pragma once

#include "lib/bits.h"

/* The CRC-32 of zlib. Start with 0, and pass the result back in to go on. */
uint32_t crc32_add(uint32_t crc, const void *bytes, size_t length);
