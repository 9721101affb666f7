/* Names a hart and its firmware. This runs on any hart, so it uses no stdio. */
#include <string.h>

#include "arch/cpu.h"
#include "arch/riscv64/harts.h"
#include "arch/riscv64/sbi.h"

#define VERSION_MAJOR BITS(30, 24)
#define VERSION_MINOR BITS(23, 0)

static const char *const implementations[] = { "BBL",	  "OpenSBI",  "Xvisor",	 "KVM",
					       "RustSBI", "Diosix",   "Coffer",	 "Xen",
					       "HSS",	  "coreboot", "oreboot", "bhyve" };

static void append_number(char *text, size_t size, const char *before, uint64_t number,
			  unsigned int base)
{
	char digits[24] = "", *first = digits + sizeof(digits) - 1;

	do
		*--first = "0123456789abcdef"[number % base];
	while (number /= base);
	strlcat(text, before, size);
	strlcat(text, first, size);
}

static void name_firmware(struct cpu_identity *identity)
{
	uint64_t version = sbi_base(BASE_VERSION, 0), id = sbi_base(BASE_IMPL_ID, 0);
	uint64_t release = sbi_base(BASE_IMPL_VERSION, 0);
	const size_t size = sizeof(identity->mode);
	char *text = identity->mode;

	append_number(text, size, "S-mode, SBI ", field_get(VERSION_MAJOR, version), 10);
	append_number(text, size, ".", field_get(VERSION_MINOR, version), 10);
	if (id < ARRAY_SIZE(implementations)) {
		strlcat(text, ", ", size);
		strlcat(text, implementations[id], size);
	} else {
		append_number(text, size, ", implementation ", id, 10);
	}
	if (id == IMPL_OPENSBI) {
		append_number(text, size, " ", release >> 16, 10);
		append_number(text, size, ".", release & UINT16_MAX, 10);
	} else {
		append_number(text, size, " 0x", release, 16);
	}
	if (id == IMPL_XVISOR || id == IMPL_KVM || id == IMPL_XEN || id == IMPL_BHYVE)
		strlcpy(identity->hypervisor, implementations[id], sizeof(identity->hypervisor));
}

void cpu_identify(struct cpu_identity *identity)
{
	const struct cpu_place *place = &firmware_places[cpu_current()];
	uint64_t vendor = sbi_base(BASE_MVENDORID, 0), design = sbi_base(BASE_MARCHID, 0);
	const size_t size = sizeof(identity->name);

	*identity = (struct cpu_identity){
		.microcode = sbi_base(BASE_MIMPID, 0),
		.core_type = vendor << 16 ^ design ^ design >> 32,
		.package = place->package,
		.core = place->core ? place->core : this_cpu()->hart,
	};
	for (const struct cpu_place *other = firmware_places; place->core && other < place; other++)
		identity->thread += other->core == place->core;
	append_number(identity->name, size, "mvendorid 0x", vendor, 16);
	append_number(identity->name, size, " marchid 0x", design, 16);
	append_number(identity->name, size, " mimpid 0x", identity->microcode, 16);
	name_firmware(identity);
}
