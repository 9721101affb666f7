/* CPUID leaf 1, EAX. Intel SDM vol. 2A, "CPUID"; AMD agrees. */
#pragma once

#include "lib/bits.h"

#define SIGNATURE_STEPPING	  BITS(3, 0)
#define SIGNATURE_MODEL		  BITS(7, 4)
#define SIGNATURE_FAMILY	  BITS(11, 8)
#define SIGNATURE_EXTENDED_MODEL  BITS(19, 16)
#define SIGNATURE_EXTENDED_FAMILY BITS(27, 20)

static inline unsigned int signature_family(uint32_t signature)
{
	unsigned int family = field_get(SIGNATURE_FAMILY, signature);

	return family == 0xf ? family + field_get(SIGNATURE_EXTENDED_FAMILY, signature) : family;
}

static inline unsigned int signature_model(uint32_t signature)
{
	unsigned int high = signature_family(signature) >= 6
				    ? field_get(SIGNATURE_EXTENDED_MODEL, signature)
				    : 0;

	return 16 * high + field_get(SIGNATURE_MODEL, signature);
}
