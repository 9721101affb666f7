/* Parses a multiboot loader's boot information. */
#pragma once

#include "boot/x86_64/loader_data.h"

#define MULTIBOOT1_LOADER_MAGIC 0x2badb002
#define MULTIBOOT2_LOADER_MAGIC 0x36d76289

void multiboot_parse(struct loader_data *data, uint32_t magic, uint64_t info);
