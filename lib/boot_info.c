#include "lib/boot_info.h"

static uint64_t end_of(uint64_t base, uint64_t size)
{
	return size > UINT64_MAX - base ? UINT64_MAX : base + size;
}

static void append(struct boot_info *boot, uint64_t base, uint64_t size)
{
	struct memory_range *slot = boot->memory;

	if (boot->memory_ranges < MEMORY_RANGE_LIMIT) {
		boot->memory[boot->memory_ranges++] = (struct memory_range){ base, size };
		return;
	}
	for (unsigned int i = 1; i < MEMORY_RANGE_LIMIT; i++)
		if (boot->memory[i].size < slot->size)
			slot = &boot->memory[i];
	/* Less than a page is only the padding that an aligned allocation left. */
	boot->memory_dropped += MIN(slot->size, size) / PAGE_SIZE * PAGE_SIZE;
	if (slot->size < size)
		*slot = (struct memory_range){ base, size };
}

void boot_add_memory(struct boot_info *boot, uint64_t base, uint64_t size)
{
	size = end_of(base, size) - base;
	if (!size)
		return;
	/* Firmware maps can overlap, and no byte may be handed out twice. */
	boot_reserve_memory(boot, base, size);
	append(boot, base, size);
}

void boot_reserve_memory(struct boot_info *boot, uint64_t base, uint64_t size)
{
	uint64_t end = end_of(base, size);

	for (unsigned int i = boot->memory_ranges; size && i--;) {
		struct memory_range old = boot->memory[i];
		uint64_t old_end = old.base + old.size;

		if (end <= old.base || base >= old_end)
			continue;
		boot->memory[i] = boot->memory[--boot->memory_ranges];
		if (old.base < base)
			append(boot, old.base, base - old.base);
		if (end < old_end)
			append(boot, end, old_end - end);
	}
}

void boot_file_set(struct boot_file *file, const char *path, size_t path_size, const void *bytes,
		   size_t size)
{
	size_t length = 0;

	for (size_t n = 0; n < path_size && path[n]; n++) {
		if (path[n] == '/' || path[n] == '\\')
			length = 0;
		else if (length < sizeof(file->name) - 1)
			file->name[length++] =
				(char)(path[n] < ' ' || path[n] > '~' ? '?' : path[n]);
	}
	file->name[length] = '\0';
	file->bytes = bytes;
	file->size = size;
}

void boot_add_file(struct boot_info *boot, const char *path, const void *bytes, size_t size)
{
	if (boot->files == BOOT_FILE_LIMIT)
		boot->error = "the loader passed more than 8 files";
	else
		boot_file_set(&boot->file[boot->files++], path, SIZE_MAX, bytes, size);
}
