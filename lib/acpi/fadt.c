/* The Fixed ACPI Description Table: the PM timer, and how to reset and switch off. */
#include "lib/acpi/tables.h"

#define FADT_DSDT	    40
#define FADT_PM1A_CONTROL   64
#define FADT_PM1B_CONTROL   68
#define FADT_PM_TIMER	    76
#define FADT_FLAGS	    112
#define FLAG_HAS_RESET	    BIT(10)
#define FLAG_REDUCED	    BIT(20)
#define FADT_RESET	    116
#define FADT_RESET_VALUE    128
#define FADT_ARM_FLAGS	    129
#define ARM_HAS_PSCI	    BIT(0)
#define ARM_PSCI_USES_HVC   BIT(1)
#define FADT_X_DSDT	    140
#define FADT_X_PM1A_CONTROL 172
#define FADT_X_PM1B_CONTROL 184
#define FADT_X_PM_TIMER	    208
#define FADT_SLEEP_CONTROL  244

/* ACPI Specification, "AML Grammar Definition". */
enum { AML_ZERO, AML_ONE, AML_NAME = 8, AML_BYTE = 0xa, AML_WORD, AML_DWORD, AML_PACKAGE = 0x12 };

#define AML_LENGTH_BYTES BITS(7, 6)
#define SLEEP_TYPE	 BITS(2, 0)

/* The 64-bit X_ field takes precedence over the legacy port number. */
static struct acpi_register fixed_register(struct bytes fadt, size_t old_at, size_t extended_at)
{
	struct acpi_register extended = acpi_register_at(fadt, extended_at);

	if (extended.address)
		return extended;
	return (struct acpi_register){ .address = bytes_field(fadt, old_at, 2), .is_port = true };
}

static bool read_sleep_type(struct bytes aml, size_t *offset, uint8_t *type)
{
	if (*offset >= aml.size)
		return false;

	uint8_t opcode = aml.data[(*offset)++];

	if (opcode == AML_ZERO || opcode == AML_ONE) {
		*type = opcode;
		return true;
	}
	if (opcode < AML_BYTE || opcode > AML_DWORD)
		return false;
	*type = bytes_field(aml, *offset, 1) & SLEEP_TYPE;
	*offset += BIT(opcode - AML_BYTE);
	return *offset <= aml.size;
}

/* With no interpreter, this finds only the usual form: Name (_S5, Package () { a, b, ... }). */
static bool read_soft_off(struct machine *info, struct bytes dsdt)
{
	for (size_t at = ACPI_HEADER_SIZE; at < dsdt.size; at++) {
		if (dsdt.data[at] != AML_NAME)
			continue;

		size_t name = at + 1 + bytes_match(dsdt, at + 1, "\\");

		if (!bytes_match(dsdt, name, "_S5_") ||
		    bytes_field(dsdt, name + 4, 1) != AML_PACKAGE)
			continue;

		size_t length = name + 5;
		size_t count =
			length + 1 + field_get(AML_LENGTH_BYTES, bytes_field(dsdt, length, 1));
		size_t element = count + 1;

		if (!read_sleep_type(dsdt, &element, &info->sleep_type_a))
			continue;
		if (bytes_field(dsdt, count, 1) > 1)
			read_sleep_type(dsdt, &element, &info->sleep_type_b);
		return true;
	}
	return false;
}

void acpi_read_soft_off(struct machine *info, struct bytes aml)
{
	if (info->pm1a_control.address || info->sleep_control.address)
		info->can_sleep = read_soft_off(info, aml);
}

void acpi_read_fadt(struct machine *info, struct bytes fadt)
{
	uint64_t flags = bytes_field(fadt, FADT_FLAGS, 4);
	uint64_t arm_flags = bytes_field(fadt, FADT_ARM_FLAGS, 2);

	if (arm_flags & ARM_HAS_PSCI)
		info->psci = arm_flags & ARM_PSCI_USES_HVC ? PSCI_HVC : PSCI_SMC;
	if (flags & FLAG_HAS_RESET) {
		info->reset = acpi_register_at(fadt, FADT_RESET);
		info->reset_value = bytes_field(fadt, FADT_RESET_VALUE, 1);
	}
	if (flags & FLAG_REDUCED) {
		info->sleep_control = acpi_register_at(fadt, FADT_SLEEP_CONTROL);
	} else {
		info->pm_timer = fixed_register(fadt, FADT_PM_TIMER, FADT_X_PM_TIMER);
		info->pm1a_control = fixed_register(fadt, FADT_PM1A_CONTROL, FADT_X_PM1A_CONTROL);
		info->pm1b_control = fixed_register(fadt, FADT_PM1B_CONTROL, FADT_X_PM1B_CONTROL);
	}
	if (!info->pm1a_control.address && !info->sleep_control.address)
		return;

	struct bytes dsdt = acpi_table_at(bytes_field(fadt, FADT_X_DSDT, 8), "DSDT");

	if (!dsdt.size)
		dsdt = acpi_table_at(bytes_field(fadt, FADT_DSDT, 4), "DSDT");
	acpi_read_soft_off(info, dsdt);
}
