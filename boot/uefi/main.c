/* The UEFI application: it describes the machine, and calls the kernel that it embeds. */
#include "boot/uefi/loader.h"

#define DEVICE_TREE_GUID                                               \
	{                                                              \
		0xb1b621d5, 0xf19c, 0x41a5,                            \
		{                                                      \
			0x83, 0x0b, 0xd9, 0x15, 0x2c, 0x69, 0xaa, 0xe0 \
		}                                                      \
	}

/* Hidden, so that their addresses do not come from the GOT, which is not yet relocated. */
__attribute__((visibility("hidden"))) extern char loader_start[], loader_dynamic[];
/* linker/uefi.ld defines this and the two symbols above. */
enum verdict kernel_entry(struct handover *handover);
EFI_STATUS gnu_efi_relocate(void *base, void *dynamic) asm("_relocate");

EFI_STATUS EFIAPI loader_entry(EFI_HANDLE handle, EFI_SYSTEM_TABLE *system);

static const void *configuration_table(EFI_GUID guid)
{
	void *table;

	return LibGetSystemConfigurationTable(&guid, &table) == EFI_SUCCESS ? table : NULL;
}

static void find_tables(struct boot_info *boot)
{
	boot->acpi_rsdp = configuration_table((EFI_GUID)ACPI_20_TABLE_GUID);
	if (!boot->acpi_rsdp)
		boot->acpi_rsdp = configuration_table((EFI_GUID)ACPI_TABLE_GUID);
	boot->smbios = configuration_table((EFI_GUID)SMBIOS3_TABLE_GUID);
	if (!boot->smbios)
		boot->smbios = configuration_table((EFI_GUID)SMBIOS_TABLE_GUID);
	boot->device_tree = configuration_table((EFI_GUID)DEVICE_TREE_GUID);
}

static bool read_date(struct date *date)
{
	EFI_TIME now;

	if (RT->GetTime(&now, NULL) != EFI_SUCCESS)
		return false;
	*date = (struct date){ now.Year, now.Month, now.Day, now.Hour, now.Minute, now.Second };
	return true;
}

static void close_files(void)
{
	report_file_close();
	progress_file_close();
}

static void power_off(void)
{
	close_files();
	RT->ResetSystem(EfiResetShutdown, EFI_SUCCESS, 0, NULL);
}

static void reboot(void)
{
	close_files();
	RT->ResetSystem(EfiResetCold, EFI_SUCCESS, 0, NULL);
}

static EFI_STATUS run_kernel(const EFI_LOADED_IMAGE *image, EFI_FILE_HANDLE root)
{
	static const EFI_STATUS statuses[] = {
		[VERDICT_ERROR] = EFI_ABORTED,	    [VERDICT_FAIL] = EFI_DEVICE_ERROR,
		[VERDICT_NO_PMU] = EFI_UNSUPPORTED, [VERDICT_PASS] = EFI_SUCCESS,
		[VERDICT_MODEL_PASS] = EFI_SUCCESS,
	};
	static struct firmware firmware = { .saved_as = report_file_name,
					    .close_files = close_files,
					    .date = read_date,
					    .power_off = power_off,
					    .reboot = reboot };
	static struct handover handover = { .boot = { .loader = "UEFI", .firmware = &firmware } };
	EFI_STATUS status = EFI_OUT_OF_RESOURCES;

	firmware.save = root ? report_file_append : NULL;
	firmware.read_progress = root ? progress_file_read : NULL;
	firmware.write_progress = root ? progress_file_write : NULL;
	firmware.read_key = ST->ConIn ? uefi_read_key : NULL;
	report_file_init(root);
	progress_file_init(root);
	uefi_options_load(&handover.boot, image, root);
	find_tables(&handover.boot);
	handover.boot.display = uefi_display_find();

	if (uefi_memory_claim(&handover))
		status = statuses[kernel_entry(&handover)];
	else
		Print(L"Bail out! the firmware has no memory to spare\n# result: ERROR\n");

	close_files();
	uefi_memory_release(&handover);
	uefi_options_release(&handover.boot);
	return status;
}

EFI_STATUS EFIAPI loader_entry(EFI_HANDLE handle, EFI_SYSTEM_TABLE *system)
{
	EFI_LOADED_IMAGE *image;
	EFI_FILE_HANDLE root;
	EFI_STATUS status = gnu_efi_relocate(loader_start, loader_dynamic);

	if (status != EFI_SUCCESS)
		return status;
	InitializeLib(handle, system);
	/* The boot manager's watchdog would reset the machine after five minutes. */
	BS->SetWatchdogTimer(0, 0, 0, NULL);
	status = BS->HandleProtocol(handle, &LoadedImageProtocol, (void **)&image);
	if (status != EFI_SUCCESS)
		return status;

	root = image->DeviceHandle ? LibOpenRoot(image->DeviceHandle) : NULL;
	status = run_kernel(image, root);
	if (root)
		root->Close(root);
	return status;
}
