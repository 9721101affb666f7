/* The CSRs of RISC-V's counters, and the calls by which SBI firmware programs them. */
#pragma once

#include "arch/riscv_io.h"
#include "drivers/pmu/pmu.h"

/* clang-format off */
/* RISC-V Instruction Set Manual: "Zicntr", "Zihpm", "Sscofpmf" and "Smcdeleg". */
#define HPMCOUNTER(n)		CSR(0xc00 + (n))
#define   CYCLE			0
#define   TIME			1
#define   INSTRET		2
#define   FIRST_PROGRAMMABLE	3
#define   HPM_COUNTERS		32
#define SIE			0x104
#define SIP			0x144
#define   LCOFI			BIT(13)
#define SCOUNTEREN		CSR(0x106)
#define SCOUNTOVF		CSR(0xda0)
#define SCOUNTINHIBIT		CSR(0x120)
#define SISELECT		CSR(0x150)
#define   SELECT_COUNTER(n)	(0x40 + (n))
#define SIREG			CSR(0x151)
#define SIREG2			CSR(0x152)
#define   HPMEVENT_CODE		BITS(55, 0)
#define   HPMEVENT_UINH		BIT(60)
#define   HPMEVENT_SINH		BIT(61)
#define   HPMEVENT_MINH		BIT(62)
#define   HPMEVENT_OF		BIT(63)

/* SBI Specification: "Base Extension" and "Performance Monitoring Unit Extension". */
#define SBI_SPEC_VERSION	SBI_CALL(0x10, 0)
#define   SBI_MINOR		BITS(23, 0)
#define   SBI_MAJOR		BITS(30, 24)
#define SBI_IMPL_ID		SBI_CALL(0x10, 1)
#define SBI_IMPL_VERSION	SBI_CALL(0x10, 2)
#define SBI_PROBE_EXTENSION	SBI_CALL(0x10, 3)
#define SBI_MVENDORID		SBI_CALL(0x10, 4)
#define SBI_MARCHID		SBI_CALL(0x10, 5)
#define SBI_MIMPID		SBI_CALL(0x10, 6)
#define SBI_SEND_IPI		SBI_CALL(0x735049, 0)
#define SBI_REMOTE_FENCE(kind)	SBI_CALL(0x52464e43, kind)

#define SBI_PMU_EXTENSION	0x504d55
#define SBI_PMU_CALL(function)	SBI_CALL(SBI_PMU_EXTENSION, function)
#define SBI_NUM_COUNTERS	SBI_PMU_CALL(0)
#define SBI_COUNTER_INFO	SBI_PMU_CALL(1)
#define   INFO_CSR		BITS(11, 0)
#define   INFO_WIDTH		BITS(17, 12)
#define   INFO_RESERVED		BITS(62, 18)
#define   INFO_FIRMWARE		BIT(63)
#define SBI_CONFIG		SBI_PMU_CALL(2)
#define   CONFIG_SKIP_MATCH	BIT(0)
#define   CONFIG_CLEAR_VALUE	BIT(1)
#define   CONFIG_AUTO_START	BIT(2)
#define   CONFIG_VUINH		BIT(3)
#define   CONFIG_VSINH		BIT(4)
#define   CONFIG_UINH		BIT(5)
#define   CONFIG_SINH		BIT(6)
#define   CONFIG_MINH		BIT(7)
#define SBI_START		SBI_PMU_CALL(3)
#define   START_SET_VALUE	BIT(0)
#define   START_SNAPSHOT	BIT(1)
#define SBI_STOP		SBI_PMU_CALL(4)
#define   STOP_RESET		BIT(0)
#define   STOP_SNAPSHOT		BIT(1)
#define SBI_FW_READ		SBI_PMU_CALL(5)
#define SBI_FW_READ_HI		SBI_PMU_CALL(6)
#define SBI_SET_SNAPSHOT	SBI_PMU_CALL(7)
#define   SNAPSHOT_OVERFLOWS	0
#define   SNAPSHOT_VALUE(i)	(8 + 8 * (i))
#define SBI_EVENT_INFO		SBI_PMU_CALL(8)
#define   EVENT_INFO_SIZE	16
#define   EVENT_INFO_OUTPUT	BITS(63, 32)

#define SBI_EVENT(type, code)	((type) << 16 | (code))
#define SBI_CACHE_EVENT(code)	SBI_EVENT(1, code)
#define SBI_RAW_EVENT		SBI_EVENT(2, 0)
#define SBI_RAW_EVENT_V2	SBI_EVENT(3, 0)
#define SBI_FW_EVENT(code)	SBI_EVENT(15, code)

#define SBI_SUCCESS		TRAP_NONE
#define SBI_ERR_FAILED		TRAP_SBI(-1)
#define SBI_ERR_NOT_SUPPORTED	TRAP_SBI(-2)
#define SBI_ERR_INVALID_PARAM	TRAP_SBI(-3)
#define SBI_ERR_INVALID_ADDRESS	TRAP_SBI(-5)
#define SBI_ERR_ALREADY_STARTED	TRAP_SBI(-7)
#define SBI_ERR_ALREADY_STOPPED	TRAP_SBI(-8)
#define SBI_ERR_NO_SHMEM	TRAP_SBI(-9)
/* clang-format on */

enum sbi_general_event {
	SBI_CYCLES = 1,
	SBI_INSTRUCTIONS,
	SBI_CACHE_REFERENCES,
	SBI_CACHE_MISSES,
	SBI_BRANCHES,
	SBI_BRANCH_MISSES,
	SBI_REFERENCE_CYCLES = 10,
	SBI_GENERAL_EVENTS
};

enum sbi_firmware_event {
	SBI_FW_ILLEGAL_INSTRUCTION = 4, /* the last of the traps */
	SBI_FW_SET_TIMER,
	SBI_FW_IPI_SENT, /* from here on, each is followed by its "received" */
	SBI_FW_IPI_RECEIVED,
	SBI_FW_FENCE_I_SENT,
	SBI_FW_EVENTS = 22
};

struct sbi_reply {
	enum trap error;
	uint64_t value;
};

/* An argument that stands for the address of that byte of SBI_MEMORY(). Only a0 may be one. */
#define SBI_ADDRESS_OF(byte) (SBI_ADDRESS_TAG | (byte))
#define SBI_ADDRESS_TAG	     UINT64_C(0x5b1add0000000000)

/* Makes a call with these arguments, safely against handlers. */
#define sbi_try(pmu, call, ...)                                    \
	sbi_try_with(pmu, call, (const uint64_t[]){ __VA_ARGS__ }, \
		     sizeof((const uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t))
/* The same for a call that must succeed. An error goes to pmu_io_failed(), and gives 0. */
#define sbi_do(pmu, call, ...) sbi_value_of(pmu, call, sbi_try(pmu, call, __VA_ARGS__))

struct sbi_reply sbi_try_with(struct pmu *pmu, reg_t call, const uint64_t *arguments, size_t count);
uint64_t sbi_value_of(struct pmu *pmu, reg_t call, struct sbi_reply reply);
/* Stops counter n if it runs, and unbinds its event. */
void sbi_release(struct pmu *pmu, unsigned int n);
/*
 * Configures counter n, and no other: one that the firmware picks in its place is released again.
 * Returns whether it could.
 */
bool sbi_bind(struct pmu *pmu, unsigned int n, uint64_t flags, uint64_t event, uint64_t data);
