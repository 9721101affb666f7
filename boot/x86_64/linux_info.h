/* Parses the "zero page" of Linux's x86 boot protocol. */
#pragma once

#include "boot/x86_64/loader_data.h"

void linux_parse(struct loader_data *data, uint64_t zero_page);
