/* The screen, in the mode that the firmware chose: changing it can blank some panels. */
#include "boot/uefi/loader.h"

#define CONSOLE_DEVICE_GUID                                            \
	{                                                              \
		0xd3b36f2c, 0xd551, 0x11d4,                            \
		{                                                      \
			0x9a, 0x46, 0x00, 0x90, 0x27, 0x3f, 0xc1, 0x4d \
		}                                                      \
	}

static struct display describe(const EFI_GRAPHICS_OUTPUT_PROTOCOL_MODE *mode)
{
	static const EFI_PIXEL_BITMASK fixed[] = {
		[PixelRedGreenBlueReserved8BitPerColor] = { 0xff, 0xff00, 0xff0000, 0xff000000 },
		[PixelBlueGreenRedReserved8BitPerColor] = { 0xff0000, 0xff00, 0xff, 0xff000000 },
	};
	const EFI_GRAPHICS_OUTPUT_MODE_INFORMATION *info = mode ? mode->Info : NULL;
	const EFI_PIXEL_BITMASK *masks;
	uint32_t used, bytes;

	if (!info || !mode->FrameBufferBase || info->PixelFormat >= PixelBltOnly)
		return (struct display){ DISPLAY_NONE };
	masks = info->PixelFormat == PixelBitMask ? &info->PixelInformation
						  : &fixed[info->PixelFormat];
	used = masks->RedMask | masks->GreenMask | masks->BlueMask | masks->ReservedMask;
	if (!used)
		return (struct display){ DISPLAY_NONE };
	bytes = DIVIDE_UP(bit_length(used), 8);
	return (struct display){
		.kind = DISPLAY_FRAMEBUFFER,
		.base = mode->FrameBufferBase,
		.width = info->HorizontalResolution,
		.height = info->VerticalResolution,
		.stride = info->PixelsPerScanLine * bytes,
		.bits_per_pixel = 8 * bytes,
		.red_mask = masks->RedMask,
		.green_mask = masks->GreenMask,
		.blue_mask = masks->BlueMask,
	};
}

static bool is_console(EFI_HANDLE handle)
{
	void *unused;

	return BS->HandleProtocol(handle, &(EFI_GUID)CONSOLE_DEVICE_GUID, &unused) == EFI_SUCCESS;
}

/* Firmware may list displays that have no hardware. Prefer a console device, which always has. */
struct display uefi_display_find(void)
{
	struct display best = { DISPLAY_NONE };
	EFI_HANDLE *handles;
	UINTN count;

	if (LibLocateHandle(ByProtocol, &GraphicsOutputProtocol, NULL, &count, &handles) !=
	    EFI_SUCCESS)
		return best;
	for (UINTN n = count; n--;) {
		EFI_GRAPHICS_OUTPUT_PROTOCOL *graphics;
		struct display display;

		if (BS->HandleProtocol(handles[n], &GraphicsOutputProtocol, (void **)&graphics) !=
		    EFI_SUCCESS)
			continue;
		display = describe(graphics->Mode);
		if (display.kind != DISPLAY_NONE &&
		    (best.kind == DISPLAY_NONE || is_console(handles[n])))
			best = display;
	}
	FreePool(handles);
	return best;
}
