#include "tests/support/armv8/access.h"

#include "tests/support/armv8/causes.h"
#include "tests/support/armv8/snapshot.h"

struct walk {
	struct test_case *tc;
	void (*visit)(struct test_case *tc, const struct access *access, void *context);
	void *context;
};

static void visit_one(const struct walk *walk, struct access access)
{
	if (!access.shows)
		access.shows = access.reg;
	walk->tc->counter = access.counter;
	walk->visit(walk->tc, &access, walk->context);
}

/* A read and a write. `readers` are the bits that open the read besides EN. */
static void visit_both(const struct walk *walk, const char *name, reg_t reg, unsigned int counter,
		       uint64_t readers, uint64_t toggled)
{
	struct access access = {
		.name = name, .reg = reg, .opened_by = PMUSERENR_EN | readers, .counter = counter
	};

	visit_one(walk, access);
	access.writes = true;
	access.opened_by = PMUSERENR_EN | (reg == PMSELR_EL0 ? PMUSERENR_ER : 0);
	access.value = pmu_read(walk->tc->pmu, reg) ^ toggled;
	visit_one(walk, access);
}

static void visit_pair(const struct walk *walk, const char *const names[2], reg_t set, reg_t clear,
		       uint64_t opened_by)
{
	for (unsigned int step = 0; step < 4; step++) {
		bool sets = step < 2;

		pmu_write(walk->tc->pmu, sets ? clear : set, walk->tc->counters);
		visit_one(walk, (struct access){ .name = names[!sets],
						 .reg = sets ? set : clear,
						 .writes = step % 2,
						 .opened_by = opened_by,
						 .counter = NO_COUNTER,
						 .value = walk->tc->counters });
	}
	pmu_write(walk->tc->pmu, clear, walk->tc->counters);
}

static void visit_counter(const struct walk *walk, unsigned int n)
{
	struct test_case *tc = walk->tc;
	const uint64_t silent = armv8_filter(tc->pmu, 0);

	pmu_write(tc->pmu, PMSELR_EL0, n);
	if (n == CYCLE_COUNTER) {
		visit_both(walk, "PMCCFILTR_EL0", PMEVTYPER_EL0(n), n, 0, PMEVTYPER_U);
		visit_both(walk, "PMCCNTR_EL0", PMCCNTR_EL0, n, PMUSERENR_CR, 1);
	} else {
		visit_both(walk, "PMEVTYPER_EL0", PMEVTYPER_EL0(n), n, 0, PMEVTYPER_U);
		visit_both(walk, "PMEVCNTR_EL0", PMEVCNTR_EL0(n), n, PMUSERENR_ER, 1);
		visit_both(walk, "PMXEVCNTR_EL0", PMXEVCNTR_EL0, n, PMUSERENR_ER, 1);
	}
	visit_both(walk, "PMXEVTYPER_EL0", PMXEVTYPER_EL0, n, 0, PMEVTYPER_U);
	if (sources_of(tc, n) & BIT(BY_INCREMENT)) {
		pmu_write(tc->pmu, PMEVTYPER_EL0(n),
			  armv8_filter(tc->pmu, IN_USER | IN_GUEST | IN_KERNEL));
		pmu_write(tc->pmu, PMCNTENSET_EL0, BIT(n));
		visit_one(walk, (struct access){ .name = "PMSWINC_EL0",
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

void for_each_access(struct test_case *tc,
		     void (*visit)(struct test_case *tc, const struct access *access,
				   void *context),
		     void *context)
{
	const struct walk walk = { tc, visit, context };
	struct access shared = { .opened_by = PMUSERENR_EN, .counter = NO_COUNTER };

	need_whole_pmu(tc);
	armv8_fill_counters(tc);
	for_each_bit(n, tc->counters)
		visit_counter(&walk, n);
	visit_pair(&walk, (const char *[]){ "PMCNTENSET_EL0", "PMCNTENCLR_EL0" }, PMCNTENSET_EL0,
		   PMCNTENCLR_EL0, PMUSERENR_EN);
	visit_pair(&walk, (const char *[]){ "PMOVSSET_EL0", "PMOVSCLR_EL0" }, PMOVSSET_EL0,
		   PMOVSCLR_EL0, PMUSERENR_EN);
	visit_pair(&walk, (const char *[]){ "PMINTENSET_EL1", "PMINTENCLR_EL1" }, PMINTENSET_EL1,
		   PMINTENCLR_EL1, 0);
	pmu_write(tc->pmu, PMSELR_EL0, 0);
	visit_both(&walk, "PMSELR_EL0", PMSELR_EL0, NO_COUNTER, PMUSERENR_ER, CYCLE_COUNTER);
	visit_both(&walk, "PMCR_EL0", PMCR_EL0, NO_COUNTER, 0, PMCR_E);
	put_bits(tc, PMCR_EL0, PMCR_E, PMCR_E);
	for (unsigned int i = 0; i < 2; i++) {
		shared.name = i ? "PMCEID1_EL0" : "PMCEID0_EL0";
		shared.reg = i ? PMCEID1_EL0 : PMCEID0_EL0;
		visit_one(&walk, shared);
	}
	shared = (struct access){
		.name = "PMUSERENR_EL0", .reg = PMUSERENR_EL0, .always = true, .counter = NO_COUNTER
	};
	visit_one(&walk, shared);
	shared.writes = true;
	shared.always = false;
	shared.value = pmu_read(tc->pmu, PMUSERENR_EL0) ^ PMUSERENR_ALL;
	visit_one(&walk, shared);
}

enum trap try_access(struct test_case *tc, const struct access *access, enum level level)
{
	struct pmu_io *io = tc->pmu->io;
	const reg_t reg = AT_LEVEL(level, access->reg);
	uint64_t before = pmu_read(tc->pmu, access->shows), value = 0;
	enum trap trap =
		access->writes ? io->write(io, reg, access->value) : io->read(io, reg, &value);
	bool changes = access->writes && trap == TRAP_NONE;

	if (!access->writes && trap == TRAP_NONE)
		expect_bits(tc, "the value read", value, before);
	if (changes)
		expect_that(tc, "the write takes effect",
			    pmu_read(tc->pmu, access->shows) != before);
	else
		expect_bits(tc, "the register afterwards", pmu_read(tc->pmu, access->shows),
			    before);
	if (changes && access->reg == PMUSERENR_EL0)
		pmu_write(tc->pmu, PMUSERENR_EL0, before);
	return trap;
}
