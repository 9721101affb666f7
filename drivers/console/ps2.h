/* The keyboard as a BIOS leaves it. Most also present a USB keyboard in this way. */
#pragma once

/* The next key that was pressed, as in lib/key.h, or KEY_NONE. It does not wait. */
int ps2_read_key(void);
