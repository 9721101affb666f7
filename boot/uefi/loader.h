/* The parts of the UEFI loader. */
#pragma once

#include <efi.h>
#include <efilib.h>

#include "boot/uefi/handover.h"

/* memory.c. Claims memory for the kernel, and lists all RAM. Returns false if there is none. */
bool uefi_memory_claim(struct handover *handover);
void uefi_memory_release(struct handover *handover);

/* display.c */
struct display uefi_display_find(void);

/* options.c. `root` is the root folder of the volume that the loader came from, or NULL. */
void uefi_options_load(struct boot_info *boot, const EFI_LOADED_IMAGE *image, EFI_FILE_HANDLE root);
void uefi_options_release(struct boot_info *boot);

/* report_file.c */
void report_file_init(EFI_FILE_HANDLE root);
const char *report_file_append(const char *text, size_t length);
const char *report_file_name(void);
void report_file_close(void);

/* progress_file.c */
void progress_file_init(EFI_FILE_HANDLE root);
bool progress_file_read(char *text, size_t length);
bool progress_file_write(const char *text, size_t length);
void progress_file_close(void);

/* keyboard.c */
int uefi_read_key(unsigned int milliseconds);
