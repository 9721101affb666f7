/* The kernel's constants and data are stored packed, which its entry code undoes first of all. */
#pragma once

#include "lib/bits.h"

/*
 * Replaces what `lz4 -l` wrote at `data` by what it stands for. `limit` is 4 KiB past the end of
 * that, which is room enough for 1 MB of packed data; the room's content is lost. Anything else
 * at `data` is left alone. It uses no constant and no variable, and does not check its input.
 */
void unpack_in_place(uint8_t *data, uint8_t *limit);
