/* What every loader's entry code passes to the kernel. All addresses are identity-mapped. */
#pragma once

#include "lib/bits.h"
#include "lib/date.h"

#define PAGE_SIZE	   4096
#define MEMORY_RANGE_LIMIT 128

#define BOOT_FILE_LIMIT	     8
#define BOOT_FILE_NAME_SIZE  64
#define BOOT_FILE_SIZE_LIMIT (5 * MIB) /* options and one attachment of each kind, in UTF-16 */

/* A module, an initrd or a file of the boot medium, as the user saved it. See lib/boot_files.h. */
struct boot_file {
	char name[BOOT_FILE_NAME_SIZE];
	const void *bytes; /* may be address 0 */
	size_t size;
};

struct memory_range {
	uint64_t base, size;
};

enum display_kind { DISPLAY_NONE, DISPLAY_VGA_TEXT, DISPLAY_FRAMEBUFFER };

struct display {
	enum display_kind kind;
	uint64_t base;
	uint32_t width, height; /* pixels, or characters for VGA text */
	uint32_t stride;	/* bytes from one line to the next */
	uint32_t bits_per_pixel;
	uint32_t red_mask, green_mask, blue_mask;
};

/* Services of a loader that stays resident. Boot CPU only, between tests. Any may be NULL. */
struct firmware {
	/* Appends to the saved report and flushes it. Returns NULL, or why it failed. */
	const char *(*save)(const char *text, size_t length);
	const char *(*saved_as)(void); /* the file's name, once a save has worked */
	/* The one record of progress, read or overwritten whole. Both are NULL, or neither. */
	bool (*read_progress)(char *text, size_t length);
	bool (*write_progress)(const char *text, size_t length);
	void (*close_files)(void); /* the next save starts a new report */
	bool (*date)(struct date *date);
	int (*read_key)(unsigned int milliseconds); /* waits so long for a key of lib/key.h */
	void (*power_off)(void);
	void (*reboot)(void);
};

struct boot_info {
	const char *loader;	  /* "multiboot", "UEFI" and so on, for the report */
	const char *error;	  /* why the loader's data is unusable; ends the run */
	const char *command_line; /* may be NULL */
	struct boot_file file[BOOT_FILE_LIMIT];
	unsigned int files;

	/* Free for the kernel to use: it holds neither the kernel nor anything named here. */
	struct memory_range memory[MEMORY_RANGE_LIMIT];
	unsigned int memory_ranges;
	uint64_t memory_dropped; /* bytes in whole pages that memory[] had no room for */
	uint64_t low_page;	 /* a free page below 1 MiB for starting x86 CPUs; 0 if none */

	const void *acpi_rsdp, *device_tree, *smbios; /* NULL where absent */
	struct display display;
	const struct firmware *firmware; /* NULL unless the kernel can return to its loader */
};

/* Names the file by the last part of `path`, which ends at a NUL or after `path_size` bytes. */
void boot_file_set(struct boot_file *file, const char *path, size_t path_size, const void *bytes,
		   size_t size);
/* The caller keeps its bytes out of the free memory. A full list sets boot->error. */
void boot_add_file(struct boot_info *boot, const char *path, const void *bytes, size_t size);
/* Adds free memory. A full list keeps the largest ranges, and counts the rest as dropped. */
void boot_add_memory(struct boot_info *boot, uint64_t base, uint64_t size);
/* Takes a range out of the free memory added so far. */
void boot_reserve_memory(struct boot_info *boot, uint64_t base, uint64_t size);
