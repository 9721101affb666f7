/* Fetches the load options and the options file. The kernel parses both. */
#include "boot/uefi/loader.h"

#include "lib/options_file.h"

static bool is_ascii_text(CHAR16 character)
{
	return (character >= ' ' && character <= '~') || character == '\t' || character == '\r' ||
	       character == '\n';
}

/* Some firmware keeps binary data in a boot entry's options, so ignore any that are not text. */
static const char *command_line(const EFI_LOADED_IMAGE *image)
{
	const CHAR16 *wide = image->LoadOptions;
	size_t length = wide ? image->LoadOptionsSize / sizeof(*wide) : 0;
	char *line;

	if (length < 2 || !is_ascii_text(wide[0]) || !is_ascii_text(wide[1]))
		return NULL;
	line = AllocateZeroPool(length + 1);
	for (size_t n = 0; line && n < length && wide[n]; n++)
		line[n] = (char)(is_ascii_text(wide[n]) ? wide[n] : '?');
	return line;
}

static void read_file(struct boot_info *boot, EFI_FILE_HANDLE file)
{
	/* One byte more than the limit, so that the kernel sees a file that is too large. */
	UINTN size = OPTIONS_FILE_LIMIT + 1;
	void *bytes = AllocatePool(size);

	boot->options_file = bytes;
	if (bytes && file->Read(file, &size, bytes) == EFI_SUCCESS)
		boot->options_file_size = size;
	else
		boot->error = "the firmware cannot read pmutest.cfg";
}

void uefi_options_load(struct boot_info *boot, const EFI_LOADED_IMAGE *image, EFI_FILE_HANDLE root)
{
	/* Notepad's "Save as" can add .txt, so those names come first, as in grub.cfg. */
	static CHAR16 *const names[] = { L"pmutest.cfg.txt", L"pmutest.txt", L"pmutest.cfg" };
	EFI_FILE_HANDLE file;

	boot->command_line = command_line(image);
	for (size_t n = 0; root && n < ARRAY_SIZE(names); n++) {
		if (root->Open(root, &file, names[n], EFI_FILE_MODE_READ, 0) == EFI_SUCCESS) {
			read_file(boot, file);
			file->Close(file);
			return;
		}
	}
}

void uefi_options_release(struct boot_info *boot)
{
	if (boot->command_line)
		FreePool((void *)boot->command_line);
	if (boot->options_file)
		FreePool((void *)boot->options_file);
}
