/* The 8042 keyboard controller, translating to scan code set 1. It is only read. */
#include "drivers/console/ps2.h"

#include "arch/cpu.h"
#include "lib/key.h"

#define I8042_DATA	   0x60
#define I8042_STATUS	   0x64
#define STATUS_OUTPUT_FULL BIT(0)
#define STATUS_FROM_MOUSE  BIT(5)

#define BYTE_LIMIT 64 /* for each call, in case the status sticks */

/* The keypad has the arrows' codes. These letters lie alike on QWERTY, QWERTZ and AZERTY. */
static const struct {
	uint8_t code;
	int key;
} keys[] = {
	{ 0x13, 'r' },		 { 0x18, 'o' },	    { 0x2e, 'c' },	   { 0x30, 'b' },
	{ 0x47, KEY_HOME },	 { 0x48, KEY_UP },  { 0x49, KEY_PAGE_UP }, { 0x4b, KEY_PAGE_UP },
	{ 0x4d, KEY_PAGE_DOWN }, { 0x4f, KEY_END }, { 0x50, KEY_DOWN },	   { 0x51, KEY_PAGE_DOWN },
};

int ps2_read_key(void)
{
	for (unsigned int n = 0; n < BYTE_LIMIT; n++) {
		uint8_t status = port_read(I8042_STATUS), code;

		if (status == UINT8_MAX || !(status & STATUS_OUTPUT_FULL))
			break;
		code = port_read(I8042_DATA);
		for (size_t i = 0; !(status & STATUS_FROM_MOUSE) && i < ARRAY_SIZE(keys); i++)
			if (keys[i].code == code)
				return keys[i].key;
	}
	return KEY_NONE;
}
