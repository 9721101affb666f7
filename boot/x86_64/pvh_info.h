/* Parses the start information of Xen's PVH protocol, which other VMMs speak too. */
#pragma once

#include "boot/x86_64/loader_data.h"

void pvh_parse(struct loader_data *data, uint64_t address);
