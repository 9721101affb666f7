/* The registers and firmware calls of scripts for RISC-V. */
#include "drivers/pmu/riscv/riscv.h"
#include "kernel/script/registers.h"

#define SNAPSHOT_SIZE 4096
/* A physical address has at most 56 bits. */
#define BEYOND_MEMORY BIT(56)

/* clang-format off */
#define CALL(id, reg, count, ...) { .name = id, .first = reg, .arguments = count, __VA_ARGS__ }
/* clang-format on */

static const char *check_lcofi(uint64_t value)
{
	return value & ~LCOFI ? "the value has bits that are not the PMU's" : NULL;
}

static const char *check_select(uint64_t value)
{
	return value - SELECT_COUNTER(0) < HPM_COUNTERS
		       ? NULL
		       : "siselect takes 0x40 to 0x5f, the counters";
}

/* The firmware writes there, so a script may not name the kernel's memory. */
static const char *check_area(const struct script_arguments *arguments, uint64_t entries,
			      uint64_t entry_size)
{
	uint64_t start = arguments->value[0];

	if (arguments->first_points ? entries <= (SBI_MEMORY_SIZE - start) / entry_size
				    : start >= BEYOND_MEMORY)
		return NULL;
	return "the area must lie in the 8192 bytes of SHARED, as from @0, or above 2^56";
}

static const char *check_snapshot(const struct script_arguments *arguments)
{
	return check_area(arguments, 1, SNAPSHOT_SIZE);
}

static const char *check_event_info(const struct script_arguments *arguments)
{
	return check_area(arguments, arguments->value[2], EVENT_INFO_SIZE);
}

static const struct script_register registers[] = {
	{ "cycle", HPMCOUNTER(CYCLE), .count = 1 },
	{ "time", HPMCOUNTER(TIME), .count = 1 },
	{ "instret", HPMCOUNTER(INSTRET), .count = 1 },
	{ "hpmcounter%u", HPMCOUNTER(0), .count = HPM_COUNTERS },
	{ "scounteren", SCOUNTEREN, .count = 1 },
	{ "scountovf", SCOUNTOVF, .count = 1 },
	{ "scountinhibit", SCOUNTINHIBIT, .count = 1 },
	{ "siselect", SISELECT, .check = check_select },
	{ "sireg", SIREG, .count = 1 },
	{ "sireg2", SIREG2, .count = 1 },
	{ "sireg3", CSR(0x153), .count = 1 },
	{ "sireg4", CSR(0x155), .count = 1 },
	{ "sireg5", CSR(0x156), .count = 1 },
	{ "sireg6", CSR(0x157), .count = 1 },
	{ "sie", CSR(SIE), .bits = LCOFI },
	{ "sie.set", CSR_SET(SIE), .check = check_lcofi },
	{ "sie.clear", CSR_CLEAR(SIE), .check = check_lcofi },
	{ "sip", CSR(SIP), .bits = LCOFI },
	{ "sip.set", CSR_SET(SIP), .check = check_lcofi },
	{ "sip.clear", CSR_CLEAR(SIP), .check = check_lcofi },
	{ "SHARED(0x%lx)", SBI_MEMORY(0), .count = SBI_MEMORY_SIZE },
	{ "CAUSE_FW_EVENT%u", HART_CAUSE(0), .count = SBI_FW_SET_TIMER + 1 },
	{ "CLOBBERED", HART_CLOBBERED, .read_only = true },
	{ 0 },
};

/* The specification's names, without "sbi_" or "sbi_pmu_". */
static const struct script_register calls[] = {
	CALL("get_spec_version", SBI_SPEC_VERSION, 0, .read_only = true),
	CALL("get_impl_id", SBI_IMPL_ID, 0, .read_only = true),
	CALL("get_impl_version", SBI_IMPL_VERSION, 0, .read_only = true),
	CALL("probe_extension", SBI_PROBE_EXTENSION, 1, .read_only = true),
	CALL("get_mvendorid", SBI_MVENDORID, 0, .read_only = true),
	CALL("get_marchid", SBI_MARCHID, 0, .read_only = true),
	CALL("get_mimpid", SBI_MIMPID, 0, .read_only = true),
	CALL("send_ipi", SBI_SEND_IPI, 2),
	CALL("remote_fence_i", SBI_REMOTE_FENCE(0), 2),
	CALL("remote_sfence_vma", SBI_REMOTE_FENCE(1), 4),
	CALL("remote_sfence_vma_asid", SBI_REMOTE_FENCE(2), 5),
	CALL("remote_hfence_gvma_vmid", SBI_REMOTE_FENCE(3), 5),
	CALL("remote_hfence_gvma", SBI_REMOTE_FENCE(4), 4),
	CALL("remote_hfence_vvma_asid", SBI_REMOTE_FENCE(5), 5),
	CALL("remote_hfence_vvma", SBI_REMOTE_FENCE(6), 4),
	CALL("num_counters", SBI_NUM_COUNTERS, 0, .read_only = true),
	CALL("counter_get_info", SBI_COUNTER_INFO, 1, .read_only = true),
	CALL("counter_config_matching", SBI_CONFIG, 5),
	CALL("counter_start", SBI_START, 4),
	CALL("counter_stop", SBI_STOP, 3),
	CALL("counter_fw_read", SBI_FW_READ, 1, .read_only = true),
	CALL("counter_fw_read_hi", SBI_FW_READ_HI, 1, .read_only = true),
	CALL("snapshot_set_shmem", SBI_SET_SNAPSHOT, 3, .check_call = check_snapshot),
	CALL("event_get_info", SBI_EVENT_INFO, 4, .check_call = check_event_info),
	{ 0 },
};

/* One call reads every firmware counter, so the first stands for them all. */
static unsigned int counter_at(const struct pmu *pmu, reg_t reg)
{
	if (reg == SBI_FW_READ)
		return lowest_bit(riscv_of(pmu)->firmware);
	for_each_bit(n, riscv_of(pmu)->hardware)
		if (riscv_csr_of(pmu, n) == reg)
			return n;
	return COUNTER_LIMIT;
}

/* The driver does not see a script's calls. */
static void prepare(struct pmu *pmu)
{
	struct riscv *hart = riscv_of(pmu);

	hart->configured = hart->hardware | hart->firmware;
	hart->page_was_set = true;
}

SCRIPT_PMU(.name = "riscv", .registers = { registers, calls }, .gate_space = SPACE_CSR,
	   .calls_space = SPACE_SBI, .first_argument = SBI_ARGUMENT(0), .pointer = SBI_POINTER(0),
	   .pointer_limit = SBI_MEMORY_SIZE, .counter_at = counter_at, .prepare = prepare,
	   .traps = {
		   [SBI_ERR_FAILED] = "failed",
		   [SBI_ERR_NOT_SUPPORTED] = "not_supported",
		   [SBI_ERR_INVALID_PARAM] = "invalid_param",
		   [TRAP_SBI(-4)] = "denied",
		   [SBI_ERR_INVALID_ADDRESS] = "invalid_address",
		   [TRAP_SBI(-6)] = "already_available",
		   [SBI_ERR_ALREADY_STARTED] = "already_started",
		   [SBI_ERR_ALREADY_STOPPED] = "already_stopped",
		   [SBI_ERR_NO_SHMEM] = "no_shmem",
	   });
