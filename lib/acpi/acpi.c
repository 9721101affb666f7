/* Finds the ACPI tables, and passes each to its reader. */
#include "lib/acpi/tables.h"

#define RSDP_REVISION 15
#define RSDP_RSDT     16
#define RSDP_XSDT     24
#define RSDP_V1_SIZE  20
#define RSDP_V2_SIZE  36

#define HPET_BASE 40

struct root {
	struct bytes table;
	size_t pointer_size;
};

bool acpi_is_rsdp(const void *candidate, size_t size)
{
	struct bytes rsdp = { candidate, size };

	return bytes_match(rsdp, 0, "RSD PTR ") &&
	       bytes_sum_to_zero(bytes_part(rsdp, 0, RSDP_V1_SIZE));
}

static struct root find_root(uint64_t address)
{
	struct bytes rsdp = firmware_bytes(address, RSDP_V1_SIZE);

	if (!acpi_is_rsdp(rsdp.data, rsdp.size))
		return (struct root){ 0 };

	uint64_t rsdt = bytes_field(rsdp, RSDP_RSDT, 4);

	if (bytes_field(rsdp, RSDP_REVISION, 1) >= 2) {
		rsdp = firmware_bytes(address, RSDP_V2_SIZE);

		struct bytes xsdt = acpi_table_at(bytes_field(rsdp, RSDP_XSDT, 8), "XSDT");

		if (xsdt.size)
			return (struct root){ xsdt, 8 };
	}
	return (struct root){ acpi_table_at(rsdt, "RSDT"), 4 };
}

/* Searches the root table from offset `*at` on, and steps past what it finds. */
static struct bytes next_table(struct root root, const char *signature, size_t *at)
{
	struct bytes table = { 0 };

	for (; *at < root.table.size && !table.size; *at += root.pointer_size)
		table = acpi_table_at(bytes_field(root.table, *at, root.pointer_size), signature);
	return table;
}

static struct bytes find_table(struct root root, const char *signature)
{
	return next_table(root, signature, &(size_t){ ACPI_HEADER_SIZE });
}

/* Some firmware defines _S5 in an SSDT, and not in the DSDT. */
static void read_ssdts(struct machine *info, struct root root)
{
	for (size_t at = ACPI_HEADER_SIZE; at < root.table.size && !info->can_sleep;)
		acpi_read_soft_off(info, next_table(root, "SSDT", &at));
}

const char *acpi_describe(struct machine *info, const void *rsdp)
{
	if (!rsdp)
		return "the firmware has no ACPI tables";

	struct root root = find_root((uintptr_t)rsdp);

	if (!root.table.size)
		return "the ACPI root pointer or root table is damaged";

	struct acpi_register hpet = acpi_register_at(find_table(root, "HPET"), HPET_BASE);

	info->hpet = hpet.is_port ? 0 : hpet.address;
	acpi_read_gtdt(info, find_table(root, "GTDT"));
	acpi_read_spcr(info, find_table(root, "SPCR"));
	acpi_read_fadt(info, find_table(root, "FACP"));
	read_ssdts(info, root);
	acpi_read_madt(info, find_table(root, "APIC"));
	acpi_read_srat(info, find_table(root, "SRAT"));
	return info->cpu_count ? NULL : "the ACPI MADT is missing or lists no CPU";
}

void acpi_place_cpus(const struct machine *info, const void *rsdp, struct cpu_place *places)
{
	acpi_read_pptt(info, find_table(find_root((uintptr_t)rsdp), "PPTT"), places);
}

void acpi_read_harts(const struct machine *info, const void *rsdp, struct harts *harts)
{
	acpi_read_rhct(info, find_table(find_root((uintptr_t)rsdp), "RHCT"), harts);
}
