/* A QR code with the verdict, the machine and the first faults, for a phone. */
#pragma once

#include "drivers/console/display.h"

/* Encodes as much as the room allows, and returns the cells that it takes. */
struct display_size screen_qr_code_make(const char *verdict, const char *remark,
					struct display_size screen);
void screen_qr_code_draw(unsigned int left, unsigned int top);
