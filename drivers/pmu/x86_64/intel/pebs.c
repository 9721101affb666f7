/* Intel SDM vol. 3B, "Debug Store (DS) Mechanism" and "Processor Event-Based Sampling Facility". */
#include "drivers/pmu/x86_64/intel/pebs.h"

#define CAPABILITIES_TIMED BIT(17)

#define FIRST_SIZED_FORMAT 4
#define NEWEST_FORMAT	   6

/* The first word of a record, from format 4. Timed PEBS takes part of the groups' field. */
#define HEADER_GROUPS	    BITS(47, 0)
#define HEADER_TIMED_GROUPS BITS(31, 0)
#define HEADER_SIZE	    BITS(63, 48)

enum { WORD_HEADER, WORD_PC, WORD_COUNTERS, WORD_OLD_COUNTERS = 18, WORD_EXACT_PC = 22 };

/* Before format 4, the big cores take branches only under a unit mask of their own. */
#define PRECISE_BRANCHES EVENT_CODE(0xc4, 0x04)

static bool is_old_small_core(struct pmu *pmu)
{
	static const struct model_range models[] = {
		{ 6, 0x37, 0x37 }, { 6, 0x4a, 0x4a }, { 6, 0x4c, 0x4d }, { 6, 0x57, 0x5d },
		{ 6, 0x5f, 0x5f }, { 6, 0x75, 0x75 }, { 6, 0x7a, 0x7a }, { 6, 0x85, 0x85 },
	};

	return cpu_model_in(models, ARRAY_SIZE(models), x86_of(pmu)->model);
}

static bool is_old_big_core(const struct pebs *pebs)
{
	return pebs->format && pebs->format < FIRST_SIZED_FORMAT && !is_old_small_core(pebs->pmu);
}

const char *pebs_probe(struct pebs *pebs, struct pmu *pmu)
{
	uint64_t capabilities = intel_of(pmu)->capabilities, able = BIT(0);

	*pebs = (struct pebs){ .pmu = pmu,
			       .format = field_get(CAPABILITIES_PEBS_FORMAT, capabilities) };
	if (pebs->format == ARCHITECTURAL_PEBS)
		return "architectural PEBS is not tested";
	if (!pmu_feature(pmu, "pebs"))
		return pmu->in_guest ? "no PEBS is offered; KVM needs -cpu host,migratable=no"
				     : "this CPU has no PEBS";
	if (pebs->format > NEWEST_FORMAT)
		return "the format of the PEBS records is unknown";
	if (!pebs->format && intel_of(pmu)->version > 3)
		return "IA32_PERF_CAPABILITIES gives no format for the PEBS records";
	if (has_erratum(pmu, ERRATUM_UNSAFE_PEBS))
		return "PEBS can hang this CPU (erratum unsafe-pebs)";
	pebs->adaptive =
		pebs->format >= FIRST_SIZED_FORMAT && (capabilities & CAPABILITIES_BASELINE);
	if (pebs->format >= FIRST_SIZED_FORMAT)
		able = pebs->adaptive ? UINT64_MAX : GENERAL_COUNTERS;
	else if (is_old_big_core(pebs))
		able = BITS(3, 0);
	for_each_bit(n, able & pmu->usable)
		if (pebs_event(pebs, n) != EVENT_COUNT)
			pebs->counters |= BIT(n);
	pebs->earlier_store = pmu_read(pmu, IA32_DS_AREA);
	return NULL;
}

enum trap pebs_try_attach(struct pebs *pebs)
{
	debug_store_use(&pebs->store);
	return pmu_try_write(pebs->pmu, IA32_DS_AREA, (uintptr_t)pebs->store.area);
}

void pebs_detach(struct pebs *pebs)
{
	pmu_write(pebs->pmu, IA32_PEBS_ENABLE, 0);
	if (pebs->adaptive)
		pmu_write(pebs->pmu, MSR_PEBS_DATA_CFG, 0);
	pmu_write(pebs->pmu, IA32_DS_AREA, pebs->earlier_store);
	debug_store_use(NULL);
}

void pebs_empty(struct pebs *pebs, size_t size, size_t threshold)
{
	pmu_write(pebs->pmu, DS_PEBS_INDEX, 0);
	pmu_write(pebs->pmu, DS_PEBS_MAXIMUM, size);
	pmu_write(pebs->pmu, DS_PEBS_THRESHOLD, threshold);
}

enum event_id pebs_event(const struct pebs *pebs, unsigned int n)
{
	uint64_t events = pebs->pmu->counter[n].events & STEADY_EVENTS;

	if (n < FIRST_FIXED)
		events &= BIT(pebs->format ? EVENT_BRANCHES : EVENT_INSTRUCTIONS);
	return events ? lowest_bit(events) : EVENT_COUNT;
}

/* Format 5 made room for 32 general counters, where there had been 8. */
static unsigned int reload_slot(const struct pebs *pebs, unsigned int n)
{
	return n < FIRST_FIXED || pebs->format > FIRST_SIZED_FORMAT ? n : n - FIRST_FIXED + 8;
}

void pebs_arm(struct pebs *pebs, unsigned int n, uint64_t first, uint64_t period)
{
	struct pmu *pmu = pebs->pmu;
	struct event_spec spec = { pebs_event(pebs, n), .levels = IN_USER };

	if (is_old_big_core(pebs))
		spec = (struct event_spec){ EVENT_RAW, PRECISE_BRANCHES, .levels = IN_USER };
	pmu_write(pmu, DS_PEBS_RESET(reload_slot(pebs, n)), -period & pmu->counter[n].mask);
	x86_select(pmu, n, &spec);
	x86_arm(pmu, n, first);
}

enum trap pebs_try_enable(struct pebs *pebs, uint64_t counters)
{
	x86_of(pebs->pmu)->status_caused |= STATUS_OVF_BUF;
	return pmu_try_write(pebs->pmu, IA32_PEBS_ENABLE, counters);
}

enum trap pebs_try_choose_groups(struct pebs *pebs, uint64_t groups)
{
	return pmu_try_write(pebs->pmu, MSR_PEBS_DATA_CFG, groups);
}

enum trap pebs_try_adapt(struct pebs *pebs, unsigned int n, bool on)
{
	struct reg_field field = {
		.reg = x86_of(pebs->pmu)->layout[n].select,
		.mask = n < FIRST_FIXED ? EVTSEL_ADAPTIVE : FIXED_CTRL_ADAPTIVE(n - FIRST_FIXED),
	};

	return reg_field_try_switch(pebs->pmu, field, on);
}

size_t pebs_record_size(const struct pebs *pebs, uint64_t groups)
{
	static const uint8_t old_words[FIRST_SIZED_FORMAT] = { 18, 22, 24, 25 };
	size_t words = 4;

	if (pebs->format < FIRST_SIZED_FORMAT)
		return old_words[pebs->format] * sizeof(uint64_t);
	words += groups & PEBS_MEMORY ? 4 : 0;
	words += groups & PEBS_REGISTERS ? 18 : 0;
	words += groups & PEBS_XMM ? 32 : 0;
	if (groups & PEBS_LBR)
		words += PEBS_LBR_ENTRY_WORDS * (field_get(PEBS_LAST_LBR_ENTRY, groups) + 1);
	return words * sizeof(uint64_t);
}

uint64_t pebs_written(const struct pebs *pebs)
{
	return pmu_read(pebs->pmu, DS_PEBS_INDEX);
}

static uint64_t read_word(const struct pebs *pebs, size_t offset, unsigned int word)
{
	return pmu_read(pebs->pmu, PEBS_BUFFER(offset + word * sizeof(uint64_t)));
}

struct pebs_record pebs_parse(const struct pebs *pebs, size_t offset)
{
	bool timed = intel_of(pebs->pmu)->capabilities & CAPABILITIES_TIMED;
	uint64_t header;

	if (pebs->format < FIRST_SIZED_FORMAT)
		return (struct pebs_record){
			.size = pebs_record_size(pebs, 0),
			.pc = read_word(pebs, offset, pebs->format >= 2 ? WORD_EXACT_PC : WORD_PC),
			.counters =
				pebs->format ? read_word(pebs, offset, WORD_OLD_COUNTERS) : BIT(0),
		};
	header = read_word(pebs, offset, WORD_HEADER);
	return (struct pebs_record){
		.size = field_get(HEADER_SIZE, header),
		.groups = header & (timed ? HEADER_TIMED_GROUPS : HEADER_GROUPS),
		.pc = read_word(pebs, offset, WORD_PC),
		.counters = read_word(pebs, offset, WORD_COUNTERS),
	};
}
