/* The Multiple APIC Description Table: CPUs, and Arm's interrupt controller. */
#include "lib/acpi/tables.h"

#define MADT_ENTRIES 44

enum { LOCAL_APIC = 0, LOCAL_X2APIC = 9, GICC = 0xb, GICD = 0xc, GICR = 0xe, RINTC = 0x18 };

#define CPU_ENABLED BIT(0)

#define APIC_UID     2
#define APIC_ID	     3
#define APIC_FLAGS   4
#define APIC_SIZE    8
#define X2APIC_ID    4
#define X2APIC_FLAGS 8
#define X2APIC_UID   12
#define X2APIC_SIZE  16

#define GICC_UID	   8
#define GICC_FLAGS	   12
#define GICC_PMU_IS_EDGE   BIT(1)
#define GICC_PMU_LINE	   20
#define GICC_BASE	   32
#define GICC_REDISTRIBUTOR 60
#define GICC_MPIDR	   68
#define GICC_SIZE	   76
#define GICD_BASE	   8
#define GICD_VERSION	   20
#define GICR_BASE	   4
#define GICR_LENGTH	   12

#define RINTC_FLAGS 4
#define RINTC_HART  8
#define RINTC_UID   16
#define RINTC_SIZE  20

/* NULL if the entry adds nothing: firmware pads the table with disabled copies of real ids. */
static struct machine_cpu *add_cpu(struct machine *info, uint64_t id, uint32_t uid, uint64_t flags)
{
	struct machine_cpu *cpu = machine_add_cpu(info, id);

	if (!cpu || cpu->enabled)
		return NULL;
	cpu->firmware_id = uid;
	cpu->enabled = flags & CPU_ENABLED;
	return cpu;
}

static void read_apic(struct machine *info, struct bytes entry)
{
	uint64_t id = bytes_field(entry, APIC_ID, 1);

	if (entry.size >= APIC_SIZE && id != UINT8_MAX)
		add_cpu(info, id, bytes_field(entry, APIC_UID, 1),
			bytes_field(entry, APIC_FLAGS, 4));
}

static void read_x2apic(struct machine *info, struct bytes entry)
{
	uint64_t id = bytes_field(entry, X2APIC_ID, 4);

	if (entry.size >= X2APIC_SIZE && id != UINT32_MAX)
		add_cpu(info, id, bytes_field(entry, X2APIC_UID, 4),
			bytes_field(entry, X2APIC_FLAGS, 4));
}

static void read_gicc(struct machine *info, struct bytes entry)
{
	uint64_t mpidr = bytes_field(entry, GICC_MPIDR, 8);
	uint64_t flags = bytes_field(entry, GICC_FLAGS, 4);

	if (entry.size < GICC_SIZE || mpidr == UINT64_MAX)
		return;

	struct machine_cpu *cpu = add_cpu(info, mpidr, bytes_field(entry, GICC_UID, 4), flags);

	if (!cpu)
		return;
	cpu->pmu_line = bytes_field(entry, GICC_PMU_LINE, 4);
	cpu->pmu_line_is_edge = flags & GICC_PMU_IS_EDGE;
	cpu->redistributor = bytes_field(entry, GICC_REDISTRIBUTOR, 8);
	if (cpu->enabled && !info->gic.cpu_interface)
		info->gic.cpu_interface = bytes_field(entry, GICC_BASE, 8);
}

static void read_rintc(struct machine *info, struct bytes entry)
{
	if (entry.size >= RINTC_SIZE)
		add_cpu(info, bytes_field(entry, RINTC_HART, 8), bytes_field(entry, RINTC_UID, 4),
			bytes_field(entry, RINTC_FLAGS, 4));
}

void acpi_read_madt(struct machine *info, struct bytes madt)
{
	struct gic *gic = &info->gic;
	size_t offset = MADT_ENTRIES;

	for (struct bytes entry; (entry = acpi_next_entry(madt, &offset)).size;) {
		switch (entry.data[0]) {
		case LOCAL_APIC:
			read_apic(info, entry);
			break;
		case LOCAL_X2APIC:
			read_x2apic(info, entry);
			break;
		case GICC:
			read_gicc(info, entry);
			break;
		case RINTC:
			read_rintc(info, entry);
			break;
		case GICD:
			gic->distributor = bytes_field(entry, GICD_BASE, 8);
			gic->version = bytes_field(entry, GICD_VERSION, 1);
			break;
		case GICR:
			machine_add_redistributors(info, bytes_field(entry, GICR_BASE, 8),
						   bytes_field(entry, GICR_LENGTH, 4));
			break;
		default:
			break;
		}
	}
	/* The MADT may give version 0, "unspecified". Only GICv3 and later have redistributors. */
	if (gic->distributor && !gic->version)
		gic->version = gic->redistributor_count || info->cpu[0].redistributor ? 3 : 2;
}
