/* Fetches the load options and the files that go with them. The kernel parses both. */
#include "boot/uefi/loader.h"

#define INITRD_WORD "initrd="
#define PATH_LIMIT  256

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

/* Reads at most one byte more than the limit, so that the kernel sees a file that is too large. */
static void read_file(struct boot_info *boot, const char *path, EFI_FILE_HANDLE file)
{
	EFI_FILE_INFO *info = LibFileInfo(file);
	UINTN size = info ? MIN(info->FileSize, BOOT_FILE_SIZE_LIMIT + 1) : 0;
	void *bytes = info ? AllocatePool(size + 1) : NULL;
	unsigned int before = boot->files;

	if (bytes && file->Read(file, &size, bytes) == EFI_SUCCESS)
		boot_add_file(boot, path, bytes, size);
	else
		boot->error = "the firmware cannot read pmutest.cfg, or a file that is attached";
	if (bytes && boot->files == before)
		FreePool(bytes);
	if (info)
		FreePool(info);
}

/* The path ends at a blank. Returns false if there is no such file. */
static bool load(struct boot_info *boot, EFI_FILE_HANDLE root, const char *path)
{
	CHAR16 wide[PATH_LIMIT] = { 0 };
	char narrow[PATH_LIMIT] = "";
	EFI_FILE_HANDLE file;

	for (size_t n = 0; n < PATH_LIMIT - 1 && path[n] > ' '; n++) {
		narrow[n] = path[n];
		wide[n] = path[n] == '/' ? '\\' : (CHAR16)path[n];
	}
	if (!root || root->Open(root, &file, wide, EFI_FILE_MODE_READ, 0) != EFI_SUCCESS)
		return false;
	read_file(boot, narrow, file);
	file->Close(file);
	return true;
}

/* As for Linux's EFI stub. OVMF and AAVMF pass QEMU's -initrd in this way. */
static void load_initrds(struct boot_info *boot, EFI_FILE_HANDLE root, const char *line)
{
	const size_t length = sizeof(INITRD_WORD) - 1;

	for (const char *at = line; at && *at; at++)
		if ((at == line || at[-1] <= ' ') && !__builtin_strncmp(at, INITRD_WORD, length) &&
		    !load(boot, root, at + length))
			boot->error = "initrd=: the volume that pmutest came from has no such file";
}

void uefi_options_load(struct boot_info *boot, const EFI_LOADED_IMAGE *image, EFI_FILE_HANDLE root)
{
	/* As in grub.cfg. Notepad's "Save as" can add .txt, and the first options file wins. */
	static const char *const names[] = {
		"pmutest.cfg.txt", "pmutest.txt",	 "pmutest.cfg",	   "pmutest.script.txt",
		"pmutest.script",  "pmutest.events.txt", "pmutest.events",
	};

	boot->command_line = command_line(image);
	load_initrds(boot, root, boot->command_line);
	for (size_t n = 0; n < ARRAY_SIZE(names); n++)
		load(boot, root, names[n]);
}

void uefi_options_release(struct boot_info *boot)
{
	if (boot->command_line)
		FreePool((void *)boot->command_line);
	for (unsigned int n = 0; n < boot->files; n++)
		FreePool((void *)boot->file[n].bytes);
}
