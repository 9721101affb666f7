/* The System Resource Affinity Table: the NUMA domain of each CPU and range of memory. */
#include "lib/acpi/tables.h"

#define SRAT_ENTRIES 48

enum { APIC_AFFINITY, MEMORY_AFFINITY, X2APIC_AFFINITY, GICC_AFFINITY, RINTC_AFFINITY = 7 };

#define AFFINITY_ENABLED BIT(0)

#define APIC_DOMAIN_LOW	 2
#define APIC_ID		 3
#define APIC_FLAGS	 4
#define APIC_DOMAIN_HIGH 9
#define MEMORY_DOMAIN	 2
#define MEMORY_BASE	 8
#define MEMORY_LENGTH	 16
#define MEMORY_FLAGS	 28
#define X2APIC_DOMAIN	 4
#define X2APIC_ID	 8
#define X2APIC_FLAGS	 12
#define GICC_DOMAIN	 2
#define GICC_UID	 6
#define GICC_FLAGS	 10
#define RINTC_DOMAIN	 4
#define RINTC_UID	 8
#define RINTC_FLAGS	 12

static bool is_enabled(struct bytes entry, size_t flags_at)
{
	return bytes_field(entry, flags_at, 4) & AFFINITY_ENABLED;
}

static void place_by_id(struct machine *info, uint64_t id, uint32_t domain)
{
	for (unsigned int n = 0; n < info->cpu_count; n++)
		if (info->cpu[n].id == id)
			info->cpu[n].domain = domain;
}

static void place_by_uid(struct machine *info, uint32_t uid, uint32_t domain)
{
	for (unsigned int n = 0; n < info->cpu_count; n++)
		if (info->cpu[n].firmware_id == uid)
			info->cpu[n].domain = domain;
}

static void place_memory(struct machine *info, struct bytes entry)
{
	struct domain_range range = {
		.base = bytes_field(entry, MEMORY_BASE, 8),
		.size = bytes_field(entry, MEMORY_LENGTH, 8),
		.domain = bytes_field(entry, MEMORY_DOMAIN, 4),
	};

	machine_add_domain_range(info, range);
}

void acpi_read_srat(struct machine *info, struct bytes srat)
{
	size_t offset = SRAT_ENTRIES;

	for (struct bytes entry; (entry = acpi_next_entry(srat, &offset)).size;) {
		uint8_t type = entry.data[0];

		if (type == APIC_AFFINITY && is_enabled(entry, APIC_FLAGS))
			place_by_id(info, bytes_field(entry, APIC_ID, 1),
				    bytes_field(entry, APIC_DOMAIN_HIGH, 3) << 8 |
					    bytes_field(entry, APIC_DOMAIN_LOW, 1));
		else if (type == X2APIC_AFFINITY && is_enabled(entry, X2APIC_FLAGS))
			place_by_id(info, bytes_field(entry, X2APIC_ID, 4),
				    bytes_field(entry, X2APIC_DOMAIN, 4));
		else if (type == GICC_AFFINITY && is_enabled(entry, GICC_FLAGS))
			place_by_uid(info, bytes_field(entry, GICC_UID, 4),
				     bytes_field(entry, GICC_DOMAIN, 4));
		else if (type == RINTC_AFFINITY && is_enabled(entry, RINTC_FLAGS))
			place_by_uid(info, bytes_field(entry, RINTC_UID, 4),
				     bytes_field(entry, RINTC_DOMAIN, 4));
		else if (type == MEMORY_AFFINITY && is_enabled(entry, MEMORY_FLAGS))
			place_memory(info, entry);
	}
}
