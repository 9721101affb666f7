/* The progress record, in one file on the volume that the loader came from. */
#include "boot/uefi/loader.h"

/* Not in the reports' folder, where the host command would take it for a log. */
#define NAME   L"pmutest.progress"
#define CREATE (EFI_FILE_MODE_READ | EFI_FILE_MODE_WRITE | EFI_FILE_MODE_CREATE)

static EFI_FILE_HANDLE volume, file;

void progress_file_init(EFI_FILE_HANDLE root)
{
	volume = root;
}

/* It is opened for writing even to read it: a record that cannot be renewed would never end. */
static bool rewind_file(void)
{
	EFI_FILE_HANDLE opened;

	if (!file && volume->Open(volume, &opened, NAME, CREATE, 0) == EFI_SUCCESS)
		file = opened;
	return file && file->SetPosition(file, 0) == EFI_SUCCESS;
}

bool progress_file_read(char *text, size_t length)
{
	UINTN done = length;

	return rewind_file() && file->Read(file, &done, text) == EFI_SUCCESS && done == length;
}

bool progress_file_write(const char *text, size_t length)
{
	UINTN done = length;

	return rewind_file() && file->Write(file, &done, (void *)text) == EFI_SUCCESS &&
	       done == length && file->Flush(file) == EFI_SUCCESS;
}

void progress_file_close(void)
{
	if (file)
		file->Close(file);
	file = NULL;
}
