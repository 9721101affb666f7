/* Intel SDM vol. 2A, "CPUID"; AMD APM vol. 3, "Obtaining Processor Information Via CPUID". */
#include <string.h>

#include "arch/cpu.h"
#include "arch/x86_64/apic.h"
#include "arch/x86_64/clock.h"
#include "arch/x86_64/entry.h"
#include "arch/x86_64/instructions.h"
#include "arch/x86_64/paging.h"
#include "arch/x86_64/signature.h"

#define LEAF_TOPOLOGY	  0xb
#define TOPOLOGY_SHIFT	  BITS(4, 0)
#define LEAF_CORE_TYPE	  0x1a
#define LEAF_HYPERVISOR	  0x40000000
#define LEAF_BRAND	  0x80000002
#define LEAF_AMD_CORES	  0x8000001e
#define LEAF_AMD_TOPOLOGY 0x80000026
#define AMD_CORE_TYPE	  BITS(31, 28)
#define AMD_MORE_THREADS  BITS(15, 8)
#define FEATURE_THREADS	  BIT(28) /* CPUID 1, EDX */
#define IDS_IN_PACKAGE	  BITS(23, 16)
#define INTEL_MORE_CORES  BITS(31, 26) /* CPUID 4, EAX */
#define MSR_MICROCODE	  0x8b

/* Any CPU may call this file, so it does without stdio. */
struct text {
	char *at, *last;
};

#define TEXT_IN(array) ((struct text){ (array), (array) + sizeof(array) - 1 })

static void add_chars(struct text *text, const char *chars, size_t most)
{
	for (const char *at = chars; most-- && *at && text->at < text->last; at++)
		*text->at++ = *at >= ' ' && *at <= '~' ? *at : '?';
}

static void add(struct text *text, const char *string)
{
	add_chars(text, string, SIZE_MAX);
}

static void add_signature(struct text *text, uint32_t first, uint32_t second, uint32_t third)
{
	char chars[13] = "";

	memcpy(chars, (uint32_t[]){ first, second, third }, sizeof(chars) - 1);
	add(text, chars);
}

static void add_hex(struct text *text, const char *label, uint64_t value)
{
	static const char digits[] = "0123456789abcdef";

	add(text, label);
	for (int shift = 8; shift >= 0; shift -= 4)
		if (value >> shift || !shift)
			add_chars(text, &digits[value >> shift & 0xf], 1);
}

static void add_brand(struct text *text)
{
	struct cpuid words[4] = { 0 };
	const char *brand = (const char *)words;
	const char *gap = ", ";

	for (uint32_t n = 0; n < 3; n++)
		words[n] = cpuid_if_present(LEAF_BRAND + n, 0);
	for (brand += strspn(brand, " "); *brand; brand += strspn(brand, " ")) {
		size_t length = strcspn(brand, " ");

		add(text, gap);
		add_chars(text, brand, length);
		brand += length;
		gap = " ";
	}
}

static void name_cpu(struct text text)
{
	struct cpuid vendor = cpuid(0, 0);
	uint32_t signature = cpuid(1, 0).eax;

	add_signature(&text, vendor.ebx, vendor.edx, vendor.ecx);
	add_hex(&text, " family 0x", signature_family(signature));
	add_hex(&text, " model 0x", signature_model(signature));
	add_hex(&text, " stepping 0x", field_get(SIGNATURE_STEPPING, signature));
	add_brand(&text);
}

static void name_hypervisor(struct text text)
{
	struct cpuid leaf = cpuid(LEAF_HYPERVISOR, 0);

	if (leaf.ebx)
		add_signature(&text, leaf.ebx, leaf.ecx, leaf.edx);
	else
		add(&text, "unnamed");
}

static void name_mode(struct text text)
{
	add(&text, apic_is_x2() ? "x2APIC" : "xAPIC");
	add(&text, paging_has_five_levels() ? ", 5-level paging" : "");
	add(&text, ", TSC rate from ");
	add(&text, clock_source());
}

/* Intel fills the MSR's high half at CPUID 1, after a write of 0. AMD keeps the low half. */
static uint64_t microcode(bool intel)
{
	uint64_t value = 0;

	if (intel) {
		access_wrmsr(MSR_MICROCODE, &value);
		cpuid(1, 0);
	}
	access_rdmsr(MSR_MICROCODE, &value);
	return intel ? value >> 32 : (uint32_t)value;
}

static unsigned int bits_for(uint64_t count)
{
	return count ? bit_length(count - 1) : 0;
}

static void place_cpu(struct cpu_identity *identity, bool intel)
{
	struct cpuid threads = cpuid_if_present(LEAF_TOPOLOGY, 0), features = cpuid(1, 0);
	unsigned int thread_bits = 0, package_bits = 0;
	uint32_t id = apic_id();

	if (threads.ebx) {
		struct cpuid cores = cpuid(LEAF_TOPOLOGY, 1);

		thread_bits = threads.eax & TOPOLOGY_SHIFT;
		package_bits = cores.eax & TOPOLOGY_SHIFT;
	} else if (features.edx & FEATURE_THREADS) {
		uint64_t ids = field_get(IDS_IN_PACKAGE, features.ebx);
		uint64_t cores = field_get(INTEL_MORE_CORES, cpuid_if_present(4, 0).eax) + 1;
		uint32_t amd = cpuid_if_present(LEAF_AMD_CORES, 0).ebx;

		package_bits = bits_for(ids);
		thread_bits = bits_for(intel ? ids / cores : field_get(AMD_MORE_THREADS, amd) + 1);
	}
	package_bits = MAX(package_bits, thread_bits);
	identity->thread = id & low_bits(thread_bits);
	identity->core = (id & low_bits(package_bits)) >> thread_bits;
	identity->package = id >> package_bits;
}

void cpu_identify(struct cpu_identity *identity)
{
	bool intel;

	*identity = (struct cpu_identity){ 0 };
	name_cpu(TEXT_IN(identity->name));
	if (under_hypervisor())
		name_hypervisor(TEXT_IN(identity->hypervisor));
	name_mode(TEXT_IN(identity->mode));

	intel = !memcmp(identity->name, "GenuineIntel", 12);
	identity->microcode = microcode(intel);
	place_cpu(identity, intel);
	identity->core_type =
		intel ? cpuid_if_present(LEAF_CORE_TYPE, 0).eax
		      : field_get(AMD_CORE_TYPE, cpuid_if_present(LEAF_AMD_TOPOLOGY, 0).ebx);
}
