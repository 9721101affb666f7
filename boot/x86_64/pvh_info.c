/* Xen's xen/include/public/arch-x86/hvm/start_info.h. */
#include "boot/x86_64/pvh_info.h"

#define START_INFO_MAGIC 0x336ec578
#define START_INFO_SIZE	 56
#define MODULE_SIZE	 32
#define MAP_STRIDE	 24

enum start_field {
	START_VERSION = 4,
	START_MODULE_COUNT = 12,
	START_MODULES = 16,
	START_COMMAND = 24,
	START_RSDP = 32,
	START_MAP = 40,
	START_MAP_ENTRIES = 48,
};

enum module_field { MODULE_BASE = 0, MODULE_BYTES = 8, MODULE_NAME = 16 };

static void read_modules(const struct loader_data *data, uint64_t list, uint64_t count)
{
	for (uint64_t n = 0; n < MIN(count, BOOT_FILE_LIMIT + 1); n++) {
		struct bytes module =
			physical_bytes(data->memory, list + n * MODULE_SIZE, MODULE_SIZE);

		loader_read_file(data,
				 module.size ? bytes_field(module, MODULE_BASE, 8) : UINT64_MAX,
				 bytes_field(module, MODULE_BYTES, 8),
				 loader_string(data, bytes_field(module, MODULE_NAME, 8)));
	}
}

void pvh_parse(struct loader_data *data, uint64_t address)
{
	struct bytes info = physical_bytes(data->memory, address, START_INFO_SIZE);
	uint64_t command = bytes_field(info, START_COMMAND, 8);

	data->boot->loader = "PVH";
	if (bytes_field(info, 0, 4) != START_INFO_MAGIC) {
		data->boot->error = "the PVH loader's start information has a wrong magic number";
		return;
	}
	if (bytes_field(info, START_VERSION, 4) >= 1)
		loader_read_map(
			data,
			physical_bytes(data->memory, bytes_field(info, START_MAP, 8),
				       bytes_field(info, START_MAP_ENTRIES, 4) * MAP_STRIDE),
			MAP_STRIDE);
	if (command)
		loader_read_command_line(data, loader_string(data, command));
	read_modules(data, bytes_field(info, START_MODULES, 8),
		     bytes_field(info, START_MODULE_COUNT, 4));
	data->boot->acpi_rsdp =
		physical_bytes(data->memory, bytes_field(info, START_RSDP, 8), 1).data;
}
