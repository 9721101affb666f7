/* The UEFI loader under firmware that behaves in ways that OVMF and AAVMF do not. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

#include "boot/uefi/loader.h"

#define GIB (1024 * MIB)

char loader_start[1], loader_dynamic[1];
EFI_STATUS relocate_nothing(void) asm("_relocate");
EFI_STATUS EFIAPI loader_entry(EFI_HANDLE handle, EFI_SYSTEM_TABLE *system);
enum verdict kernel_entry(struct handover *handover);

/* Longer than the structure, out of order, and in part above 4 GiB. */
static const struct {
	EFI_MEMORY_DESCRIPTOR range;
	uint64_t future[3];
} map[] = {
	{ .range = { EfiConventionalMemory, 0, 64 * GIB, 0, 16 * GIB / 4096, EFI_MEMORY_WB } },
	{ .range = { EfiReservedMemoryType, 0, 2 * GIB, 0, 256, EFI_MEMORY_WB } },
	{ .range = { EfiMemoryMappedIO, 0, 3 * GIB, 0, 256, EFI_MEMORY_UC } },
	{ .range = { EfiConventionalMemory, 0, 16 * MIB, 0, 32 * MIB / 4096, EFI_MEMORY_WB } },
	{ .range = { EfiBootServicesData, 0, 48 * MIB, 0, 16 * MIB / 4096, EFI_MEMORY_WB } },
};

/* The first has no hardware, the second no framebuffer; the last two are consoles. */
static EFI_GRAPHICS_OUTPUT_MODE_INFORMATION screens[] = {
	{ 0, 640, 480, PixelBlueGreenRedReserved8BitPerColor, { 0 }, 640 },
	{ 0, 800, 600, PixelBltOnly, { 0 }, 800 },
	{ 0, 1366, 768, PixelBitMask, { 0xf800, 0x07e0, 0x001f, 0 }, 1376 },
};

static EFI_LOADED_IMAGE image;
static UINTN watchdog_seconds = 300, pages_held;
static bool kernel_ran;

/* NOLINTBEGIN(misc-unused-parameters): UEFI fixes these signatures. */
EFI_STATUS relocate_nothing(void)
{
	return EFI_SUCCESS;
}

static EFI_STATUS EFIAPI set_watchdog(UINTN seconds, UINT64 code, UINTN size, CHAR16 *data)
{
	watchdog_seconds = seconds;
	return EFI_SUCCESS;
}

static EFI_STATUS EFIAPI allocate_pool(EFI_MEMORY_TYPE type, UINTN size, void **buffer)
{
	*buffer = malloc(size);
	return EFI_SUCCESS;
}

static EFI_STATUS EFIAPI free_pool(void *buffer)
{
	free(buffer);
	return EFI_SUCCESS;
}

static EFI_STATUS EFIAPI allocate_pages(EFI_ALLOCATE_TYPE how, EFI_MEMORY_TYPE type, UINTN pages,
					EFI_PHYSICAL_ADDRESS *base)
{
	if (how != AllocateAddress)
		return EFI_OUT_OF_RESOURCES;
	pages_held += pages;
	return EFI_SUCCESS;
}

static EFI_STATUS EFIAPI free_pages(EFI_PHYSICAL_ADDRESS base, UINTN pages)
{
	pages_held -= pages;
	return EFI_SUCCESS;
}

static EFI_STATUS give(void *buffer, UINTN *room, const void *bytes, size_t size)
{
	bool fits = *room >= size;

	*room = size;
	if (fits)
		memcpy(buffer, bytes, size);
	return fits ? EFI_SUCCESS : EFI_BUFFER_TOO_SMALL;
}

static EFI_STATUS EFIAPI get_memory_map(UINTN *size, EFI_MEMORY_DESCRIPTOR *buffer, UINTN *key,
					UINTN *stride, UINT32 *version)
{
	*stride = sizeof(map[0]);
	return give(buffer, size, map, sizeof(map));
}

static EFI_STATUS EFIAPI locate_handle(EFI_LOCATE_SEARCH_TYPE how, EFI_GUID *protocol, void *key,
				       UINTN *size, EFI_HANDLE *buffer)
{
	EFI_HANDLE handles[] = { &screens[0], &screens[1], &screens[2], &screens[0] };

	if (protocol != &GraphicsOutputProtocol)
		return EFI_NOT_FOUND;
	return give(buffer, size, handles, sizeof(handles));
}

static EFI_STATUS EFIAPI handle_protocol(EFI_HANDLE handle, EFI_GUID *protocol, void **found)
{
	static EFI_GRAPHICS_OUTPUT_PROTOCOL_MODE mode = { .FrameBufferBase = 256 * GIB };
	static EFI_GRAPHICS_OUTPUT_PROTOCOL graphics = { .Mode = &mode };

	mode.Info = handle;
	*found = protocol == &GraphicsOutputProtocol ? (void *)&graphics : &image;
	return handle != &screens[0] || *found == &graphics ? EFI_SUCCESS : EFI_UNSUPPORTED;
}

static EFI_STATUS EFIAPI get_variable(CHAR16 *name, EFI_GUID *vendor, UINT32 *attributes,
				      UINTN *size, void *data)
{
	return EFI_NOT_FOUND;
}

/* NOLINTEND(misc-unused-parameters) */

enum verdict kernel_entry(struct handover *handover)
{
	const struct boot_info *boot = &handover->boot;

	kernel_ran = true;
	assert_int_equal(watchdog_seconds, 0);
	assert_null(boot->command_line);
	assert_null(boot->firmware->save);

	assert_int_equal(boot->memory_ranges, 2);
	assert_int_equal(boot->memory[0].size + boot->memory[1].size, (512 + 16) * MIB);
	assert_int_equal(boot->low_page, 0);
	assert_int_equal(handover->ram_ranges, 2);
	assert_int_equal(handover->ram[0].base, 64 * GIB);
	assert_int_equal(handover->ram[1].size, 48 * MIB);

	assert_int_equal(boot->display.base, 256 * GIB);
	assert_int_equal(boot->display.width, 1366);
	assert_int_equal(boot->display.stride, 2 * 1376);
	assert_int_equal(boot->display.bits_per_pixel, 16);
	assert_int_equal(boot->display.green_mask, 0x07e0);
	return VERDICT_FAIL;
}

static void describes_the_machine_and_gives_everything_back(void **state)
{
	static EFI_BOOT_SERVICES boot_services = {
		.SetWatchdogTimer = set_watchdog,
		.AllocatePool = allocate_pool,
		.FreePool = free_pool,
		.AllocatePages = allocate_pages,
		.FreePages = free_pages,
		.GetMemoryMap = get_memory_map,
		.LocateHandle = locate_handle,
		.HandleProtocol = handle_protocol,
	};
	static EFI_RUNTIME_SERVICES runtime = { .GetVariable = get_variable };
	static EFI_SYSTEM_TABLE system = { .BootServices = &boot_services,
					   .RuntimeServices = &runtime };
	static _Alignas(2) char firmwares_own_data[] = "AMBO";

	(void)state;
	image.LoadOptions = firmwares_own_data;
	image.LoadOptionsSize = 4;
	assert_int_equal(loader_entry(&image, &system), EFI_DEVICE_ERROR);
	assert_true(kernel_ran);
	assert_int_equal(pages_held, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(describes_the_machine_and_gives_everything_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
