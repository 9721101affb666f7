/* Calls to the firmware. RISC-V Supervisor Binary Interface Specification. */
#pragma once

#include "lib/bits.h"

enum sbi_extension {
	SBI_LEGACY_PUTCHAR = 1,
	SBI_LEGACY_GETCHAR,
	SBI_BASE = 0x10,
	SBI_CONSOLE = 0x4442434e,
	SBI_TIMER = 0x54494d45,
	SBI_IPI = 0x735049,
	SBI_HSM = 0x48534d,
	SBI_RESET = 0x53525354,
	SBI_PMU = 0x504d55,
};

enum {
	BASE_VERSION,
	BASE_IMPL_ID,
	BASE_IMPL_VERSION,
	BASE_PROBE,
	BASE_MVENDORID,
	BASE_MARCHID,
	BASE_MIMPID
};
/* SBI Specification, "SBI Implementation IDs". */
enum { IMPL_OPENSBI = 1, IMPL_XVISOR, IMPL_KVM, IMPL_XEN = 7, IMPL_BHYVE = 11 };
enum { HSM_START, HSM_STOP, HSM_STATUS };
enum { HSM_STARTED, HSM_STOPPED };

struct sbi_result {
	int64_t error;
	uint64_t value;
};

/* In sbi_call.S. The order is that of the registers, a0 to a7. */
struct sbi_result sbi_call_with(uint64_t a0, uint64_t a1, uint64_t a2, uint64_t a3, uint64_t a4,
				uint64_t a5, uint64_t function, uint64_t extension);
/* Calls function 0 of the extension. Bit n of the result is set if that changed xn. */
uint64_t sbi_call_clobbers(uint64_t extension);

static inline struct sbi_result sbi_call(enum sbi_extension extension, unsigned int function,
					 uint64_t a0, uint64_t a1, uint64_t a2)
{
	return sbi_call_with(a0, a1, a2, 0, 0, 0, function, extension);
}

/* 0 if the call fails. */
static inline uint64_t sbi_base(unsigned int function, uint64_t argument)
{
	struct sbi_result result = sbi_call(SBI_BASE, function, argument, 0, 0);

	return result.error ? 0 : result.value;
}
