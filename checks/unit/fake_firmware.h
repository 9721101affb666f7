/*
 * Physical memory for the ACPI and SMBIOS readers. Each range that they map is a copy of exactly
 * that size, so that the sanitizer sees a read past its end.
 */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "lib/firmware_bytes.h"

#define FIRMWARE_BASE 0x1000

static uint8_t firmware[4096];
static size_t firmware_used;
static void *copies[16384];
static unsigned int copy_count;

static const void *map_copy(uint64_t address, size_t size)
{
	uint64_t offset = address - FIRMWARE_BASE;

	if (offset > sizeof(firmware) || size > sizeof(firmware) - offset || !size ||
	    copy_count == ARRAY_SIZE(copies))
		return NULL;
	copies[copy_count] = malloc(size);
	return memcpy(copies[copy_count++], firmware + offset, size);
}

static void firmware_reset(void)
{
	while (copy_count)
		free(copies[--copy_count]);
	memset(firmware, 0, sizeof(firmware));
	firmware_used = 0;
	firmware_set_mapper(map_copy);
}

/* Nothing is aligned, as in real tables. */
static uint8_t *firmware_take(size_t size)
{
	firmware_used += size;
	return firmware + firmware_used - size;
}

static uint64_t physical(const uint8_t *at)
{
	return FIRMWARE_BASE + (at - firmware);
}

static void put(uint8_t *at, size_t width, uint64_t value)
{
	for (; width--; value >>= 8)
		*at++ = value;
}

static void put_text(uint8_t *at, const char *text)
{
	while (*text)
		*at++ = *text++;
}

static void make_sum_zero(uint8_t *bytes, size_t size, size_t checksum_at)
{
	uint8_t sum = 0;

	for (size_t i = 0; i < size; i++)
		sum += bytes[i];
	bytes[checksum_at] -= sum;
}
