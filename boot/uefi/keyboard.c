/* The firmware's console input: USB and PS/2 keyboards, and often a serial port too. */
#include "boot/uefi/loader.h"
#include "lib/key.h"

#define TICKS_IN_A_MILLISECOND 10000

static int translate(EFI_INPUT_KEY key)
{
	switch (key.ScanCode) {
	case SCAN_NULL:
		return key.UnicodeChar <= UINT8_MAX ? key.UnicodeChar : '?';
	case SCAN_UP:
		return KEY_UP;
	case SCAN_DOWN:
		return KEY_DOWN;
	case SCAN_PAGE_UP:
	case SCAN_LEFT:
		return KEY_PAGE_UP;
	case SCAN_PAGE_DOWN:
	case SCAN_RIGHT:
		return KEY_PAGE_DOWN;
	case SCAN_HOME:
		return KEY_HOME;
	case SCAN_END:
		return KEY_END;
	case SCAN_ESC:
		return KEY_ESCAPE;
	default:
		return '?';
	}
}

/* The wait is here, since firmware polls a USB keyboard only while its own timer runs. */
int uefi_read_key(unsigned int milliseconds)
{
	EFI_INPUT_KEY key;

	WaitForSingleEvent(ST->ConIn->WaitForKey, (UINT64)milliseconds * TICKS_IN_A_MILLISECOND);
	return ST->ConIn->ReadKeyStroke(ST->ConIn, &key) == EFI_SUCCESS ? translate(key) : KEY_NONE;
}
