#include "tests/support/armv8/access.h"

#include "tests/support/armv8/counters.h"
#include "tests/support/armv8/sources.h"

struct walk {
	struct test_case *tc;
	void (*callback)(struct test_case *tc, const struct access *access, void *context);
	void *context;
};

static void try_one(const struct walk *walk, struct access access)
{
	if (!access.shows)
		access.shows = access.reg;
	walk->tc->counter = access.counter;
	walk->callback(walk->tc, &access, walk->context);
}

/* `readers` are the bits of PMUSERENR, besides EN, that allow the read. */
static void try_read_and_write(const struct walk *walk, const char *name, reg_t reg,
			       unsigned int counter, uint64_t readers, uint64_t toggled)
{
	struct access access = {
		.name = name, .reg = reg, .opened_by = PMUSERENR_EN | readers, .counter = counter
	};

	try_one(walk, access);
	access.writes = true;
	access.opened_by = PMUSERENR_EN | (reg == PMSELR_EL0 ? PMUSERENR_ER : 0);
	access.value = pmu_read(walk->tc->pmu, reg) ^ toggled;
	try_one(walk, access);
}

static void try_set_and_clear(const struct walk *walk, const char *const names[2], reg_t set,
			      reg_t clear, uint64_t opened_by)
{
	for (unsigned int step = 0; step < 4; step++) {
		bool sets = step < 2;

		pmu_write(walk->tc->pmu, sets ? clear : set, walk->tc->counters);
		try_one(walk, (struct access){ .name = names[!sets],
					       .reg = sets ? set : clear,
					       .writes = step % 2,
					       .opened_by = opened_by,
					       .counter = NO_COUNTER,
					       .value = walk->tc->counters });
	}
	pmu_write(walk->tc->pmu, clear, walk->tc->counters);
}

static void try_counter(const struct walk *walk, unsigned int n)
{
	struct test_case *tc = walk->tc;
	const uint64_t silent = armv8_filter(tc->pmu, 0);

	pmu_write(tc->pmu, PMSELR_EL0, n);
	if (n == CYCLE_COUNTER) {
		try_read_and_write(walk, "PMCCFILTR_EL0", PMEVTYPER_EL0(n), n, 0, PMEVTYPER_U);
		try_read_and_write(walk, "PMCCNTR_EL0", PMCCNTR_EL0, n, PMUSERENR_CR, 1);
	} else {
		try_read_and_write(walk, "PMEVTYPER_EL0", PMEVTYPER_EL0(n), n, 0, PMEVTYPER_U);
		try_read_and_write(walk, "PMEVCNTR_EL0", PMEVCNTR_EL0(n), n, PMUSERENR_ER, 1);
		try_read_and_write(walk, "PMXEVCNTR_EL0", PMXEVCNTR_EL0, n, PMUSERENR_ER, 1);
	}
	try_read_and_write(walk, "PMXEVTYPER_EL0", PMXEVTYPER_EL0, n, 0, PMEVTYPER_U);
	if (armv8_sources_of(tc, n) & BIT(BY_INCREMENT)) {
		pmu_write(tc->pmu, PMEVTYPER_EL0(n),
			  armv8_filter(tc->pmu, IN_USER | IN_GUEST | IN_KERNEL));
		pmu_write(tc->pmu, PMCNTENSET_EL0, BIT(n));
		try_one(walk, (struct access){ .name = "PMSWINC_EL0",
					       .reg = PMSWINC_EL0,
					       .writes = true,
					       .opened_by = PMUSERENR_EN | PMUSERENR_SW,
					       .counter = n,
					       .value = BIT(n),
					       .shows = PMEVCNTR_EL0(n) });
		pmu_write(tc->pmu, PMCNTENCLR_EL0, BIT(n));
	}
	pmu_write(tc->pmu, PMEVTYPER_EL0(n), silent);
}

void armv8_for_each_access(struct test_case *tc,
			   void (*callback)(struct test_case *tc, const struct access *access,
					    void *context),
			   void *context)
{
	const struct walk walk = { tc, callback, context };
	struct access shared = { .opened_by = PMUSERENR_EN, .counter = NO_COUNTER };

	need_whole_pmu(tc);
	armv8_fill_counters(tc);
	for_each_bit(n, tc->counters)
		try_counter(&walk, n);
	try_set_and_clear(&walk, (const char *[]){ "PMCNTENSET_EL0", "PMCNTENCLR_EL0" },
			  PMCNTENSET_EL0, PMCNTENCLR_EL0, PMUSERENR_EN);
	try_set_and_clear(&walk, (const char *[]){ "PMOVSSET_EL0", "PMOVSCLR_EL0" }, PMOVSSET_EL0,
			  PMOVSCLR_EL0, PMUSERENR_EN);
	try_set_and_clear(&walk, (const char *[]){ "PMINTENSET_EL1", "PMINTENCLR_EL1" },
			  PMINTENSET_EL1, PMINTENCLR_EL1, 0);
	pmu_write(tc->pmu, PMSELR_EL0, 0);
	try_read_and_write(&walk, "PMSELR_EL0", PMSELR_EL0, NO_COUNTER, PMUSERENR_ER,
			   CYCLE_COUNTER);
	try_read_and_write(&walk, "PMCR_EL0", PMCR_EL0, NO_COUNTER, 0, PMCR_E);
	armv8_write_bits(tc, PMCR_EL0, PMCR_E, PMCR_E);
	for (unsigned int i = 0; i < 2; i++) {
		shared.name = i ? "PMCEID1_EL0" : "PMCEID0_EL0";
		shared.reg = i ? PMCEID1_EL0 : PMCEID0_EL0;
		try_one(&walk, shared);
	}
	shared = (struct access){
		.name = "PMUSERENR_EL0", .reg = PMUSERENR_EL0, .always = true, .counter = NO_COUNTER
	};
	try_one(&walk, shared);
	shared.writes = true;
	shared.always = false;
	shared.value = pmu_read(tc->pmu, PMUSERENR_EL0) ^ PMUSERENR_ALL;
	try_one(&walk, shared);
}

enum trap armv8_try_access(struct test_case *tc, const struct access *access, enum level level)
{
	const reg_t reg = AT_LEVEL(level, access->reg);
	uint64_t before = pmu_read(tc->pmu, access->shows), value = 0;
	enum trap trap = access->writes ? pmu_try_write(tc->pmu, reg, access->value)
					: pmu_try_read(tc->pmu, reg, &value);
	bool changes = access->writes && trap == TRAP_NONE;

	if (!access->writes && trap == TRAP_NONE)
		expect_bits(tc, "the value read, against what the kernel reads", value, before);
	if (changes)
		expect_that(tc, "the write takes effect",
			    pmu_read(tc->pmu, access->shows) != before);
	else
		expect_bits(tc, "the register, which a read or a trapped write must not change",
			    pmu_read(tc->pmu, access->shows), before);
	if (changes && access->reg == PMUSERENR_EL0)
		pmu_write(tc->pmu, PMUSERENR_EL0, before);
	return trap;
}
