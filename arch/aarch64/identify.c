/* Names a CPU from its ID registers. This runs on any CPU, so it uses no stdio. */
#include "arch/aarch64/identify.h"

#include <string.h>

#include "arch/aarch64/psci.h"
#include "arch/aarch64/sysreg.h"
#include "arch/cpu.h"

#define MIDR_REVISION	 BITS(3, 0)
#define MIDR_PART	 BITS(15, 4)
#define MIDR_VARIANT	 BITS(23, 20)
#define MIDR_IMPLEMENTER BITS(31, 24)
#define IMPLEMENTER_ARM	 0x41

struct cpu_place firmware_places[CPU_LIMIT];

struct name {
	uint16_t number;
	char text[14];
};

static const struct name implementers[] = {
	{ 0x41, "Arm" },       { 0x42, "Broadcom" },  { 0x43, "Cavium" }, { 0x46, "Fujitsu" },
	{ 0x48, "HiSilicon" }, { 0x4e, "NVIDIA" },    { 0x50, "APM" },	  { 0x51, "Qualcomm" },
	{ 0x61, "Apple" },     { 0x6d, "Microsoft" }, { 0xc0, "Ampere" },
};

static const struct name arm_parts[] = {
	{ 0xd03, "Cortex-A53" }, { 0xd04, "Cortex-A35" },  { 0xd05, "Cortex-A55" },
	{ 0xd07, "Cortex-A57" }, { 0xd08, "Cortex-A72" },  { 0xd09, "Cortex-A73" },
	{ 0xd0a, "Cortex-A75" }, { 0xd0b, "Cortex-A76" },  { 0xd0c, "Neoverse N1" },
	{ 0xd0d, "Cortex-A77" }, { 0xd40, "Neoverse V1" }, { 0xd41, "Cortex-A78" },
	{ 0xd44, "Cortex-X1" },	 { 0xd46, "Cortex-A510" }, { 0xd47, "Cortex-A710" },
	{ 0xd48, "Cortex-X2" },	 { 0xd49, "Neoverse N2" }, { 0xd4f, "Neoverse V2" },
};

static void append_name(struct cpu_identity *identity, const struct name *names, size_t count,
			uint64_t number)
{
	for (size_t i = 0; i < count; i++) {
		if (names[i].number == number) {
			strlcat(identity->name, names[i].text, sizeof(identity->name));
			strlcat(identity->name, ", ", sizeof(identity->name));
		}
	}
}

static void name_cpu(struct cpu_identity *identity, uint32_t midr)
{
	uint64_t implementer = field_get(MIDR_IMPLEMENTER, midr);
	char number[] = "MIDR 0x00000000";

	append_name(identity, implementers, ARRAY_SIZE(implementers), implementer);
	if (implementer == IMPLEMENTER_ARM)
		append_name(identity, arm_parts, ARRAY_SIZE(arm_parts), field_get(MIDR_PART, midr));
	for (char *digit = number + strlen(number) - 1; midr; midr /= 16)
		*digit-- = "0123456789abcdef"[midr % 16];
	strlcat(identity->name, number, sizeof(identity->name));
}

static void place_cpu(struct cpu_identity *identity)
{
	const struct cpu_place *place = &firmware_places[cpu_current()];
	uint64_t mpidr = read_sysreg(mpidr_el1);

	if (place->core) {
		identity->package = place->package;
		identity->core = place->core;
		for (const struct cpu_place *other = firmware_places; other < place; other++)
			identity->thread += other->core == place->core;
		return;
	}
	identity->package = field_get(MPIDR_AFF3, mpidr);
	identity->core = mpidr & (MPIDR_AFF2 | MPIDR_AFF1 | (mpidr & MPIDR_MT ? 0 : MPIDR_AFF0));
	identity->thread = mpidr & MPIDR_MT ? field_get(MPIDR_AFF0, mpidr) : 0;
}

void cpu_identify(struct cpu_identity *identity)
{
	uint64_t midr = read_sysreg(midr_el1);

	*identity = (struct cpu_identity){
		.microcode = read_sysreg(revidr_el1),
		.core_type = midr & ~(MIDR_VARIANT | MIDR_REVISION),
	};
	place_cpu(identity);
	name_cpu(identity, midr);
	strlcpy(identity->hypervisor, smccc_hypervisor(), sizeof(identity->hypervisor));
	strlcpy(identity->mode,
		!at_el2()	? "EL1"
		: el2_is_host() ? "EL2 with E2H"
				: "EL2",
		sizeof(identity->mode));
	if (machine.gic.version)
		strlcat(identity->mode, machine.gic.version == 2 ? ", GICv2" : ", GICv3",
			sizeof(identity->mode));
}
