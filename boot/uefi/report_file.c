/* The report, saved in a new file on the volume that the loader came from. */
#include "boot/uefi/loader.h"

#define FOLDER		   "reports"
#define MACHINE_NAME_LIMIT 48
#define SAME_NAME_LIMIT	   9999
#define NOT_A_FOLDER	   EFIERR_OEM(1)
#define CREATE		   (EFI_FILE_MODE_READ | EFI_FILE_MODE_WRITE | EFI_FILE_MODE_CREATE)

static EFI_FILE_HANDLE volume, file;
static EFI_STATUS first_failure;
static char path[128];

void report_file_init(EFI_FILE_HANDLE root)
{
	volume = root;
}

static bool is_alphanumeric(char c)
{
	return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* Copies the report's `# machine:` value, with a dash for each run of other characters. */
static void machine_name(CHAR16 *name, const char *header, size_t length)
{
	static const char key[] = "\n# machine: ";
	const size_t key_length = sizeof(key) - 1;
	size_t at = 0, used = 0;

	while (at + key_length < length && CompareMem(header + at, key, key_length))
		at++;
	for (at += key_length; at < length && header[at] != '\n' && used < MACHINE_NAME_LIMIT; at++)
		if (is_alphanumeric(header[at]))
			name[used++] = (uint8_t)header[at];
		else if (used && name[used - 1] != '-')
			name[used++] = '-';
	if (used && name[used - 1] == '-')
		used--;
	name[used] = 0;
	if (!used)
		StrCpy(name, L"machine");
}

/* CREATE also opens an existing report, so first find an unused name by opening read-only. */
static EFI_STATUS create_in(EFI_FILE_HANDLE folder, const char *header, size_t length)
{
	CHAR16 machine[MACHINE_NAME_LIMIT + 1], name[sizeof(path) - sizeof(FOLDER)];
	EFI_STATUS status = EFI_SUCCESS;
	EFI_FILE_HANDLE opened;
	EFI_TIME now;

	machine_name(machine, header, length);
	if (RT->GetTime(&now, NULL) != EFI_SUCCESS)
		now = (EFI_TIME){ 0 };
	for (unsigned int n = 1; n <= SAME_NAME_LIMIT && status == EFI_SUCCESS; n++) {
		SPrint(name, sizeof(name),
		       n == 1 ? L"%s-%04d%02d%02d-%02d%02d%02d.txt"
			      : L"%s-%04d%02d%02d-%02d%02d%02d-%d.txt",
		       machine, now.Year, now.Month, now.Day, now.Hour, now.Minute, now.Second, n);
		status = folder->Open(folder, &opened, name, EFI_FILE_MODE_READ, 0);
		if (status == EFI_SUCCESS)
			opened->Close(opened);
	}
	if (status != EFI_NOT_FOUND)
		return status == EFI_SUCCESS ? EFI_VOLUME_FULL : status;
	status = folder->Open(folder, &opened, name, CREATE, 0);
	if (status != EFI_SUCCESS)
		return status;

	file = opened;
	CopyMem(path, FOLDER "/", sizeof(FOLDER));
	for (size_t n = 0; name[n]; n++)
		path[sizeof(FOLDER) + n] = (char)name[n];
	return EFI_SUCCESS;
}

static EFI_STATUS create(const char *header, size_t length)
{
	EFI_FILE_HANDLE folder;
	EFI_STATUS status = volume->Open(volume, &folder, L"" FOLDER, CREATE, EFI_FILE_DIRECTORY);
	EFI_FILE_INFO *info;

	if (status != EFI_SUCCESS)
		return status;
	info = LibFileInfo(folder);
	if (info && !(info->Attribute & EFI_FILE_DIRECTORY))
		status = NOT_A_FOLDER;
	else
		status = create_in(folder, header, length);
	if (info)
		FreePool(info);
	folder->Close(folder);
	return status;
}

static EFI_STATUS append(const char *text, size_t length)
{
	EFI_STATUS status = file ? EFI_SUCCESS : create(text, length);
	UINTN written = length;

	if (status == EFI_SUCCESS)
		status = file->Write(file, &written, (void *)text);
	if (status == EFI_SUCCESS)
		status = written == length ? file->Flush(file) : EFI_VOLUME_FULL;
	return status;
}

/* After a failure nothing more is written: a report with a gap would mislead. */
const char *report_file_append(const char *text, size_t length)
{
	if (first_failure == EFI_SUCCESS)
		first_failure = append(text, length);
	switch (first_failure) {
	case EFI_SUCCESS:
		return NULL;
	case EFI_VOLUME_FULL:
		return "the boot medium is full";
	case EFI_WRITE_PROTECTED:
	case EFI_ACCESS_DENIED:
	case EFI_UNSUPPORTED:
		return "the boot medium is read-only";
	case EFI_NO_MEDIA:
	case EFI_MEDIA_CHANGED:
		return "the boot medium was removed";
	case EFI_VOLUME_CORRUPTED:
		return "the boot medium's file system is damaged";
	case NOT_A_FOLDER:
		return "\"" FOLDER "\" on the boot medium is a file, not a folder";
	default:
		return "the firmware could not write to the boot medium";
	}
}

const char *report_file_name(void)
{
	return *path ? path : NULL;
}

void report_file_close(void)
{
	if (file)
		file->Close(file);
	file = NULL;
	first_failure = EFI_SUCCESS;
	ZeroMem(path, sizeof(path));
}
