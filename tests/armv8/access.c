#include "tests/armv8/access.h"

#include "tests/armv8/causes.h"
#include "tests/armv8/snapshot.h"

struct walk {
	struct run *run;
	void (*visit)(struct run *run, const struct access *access, void *context);
	void *context;
};

static void visit_one(const struct walk *walk, struct access access)
{
	if (!access.shows)
		access.shows = access.reg;
	walk->run->counter = access.counter;
	walk->visit(walk->run, &access, walk->context);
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
	access.value = get(walk->run, reg) ^ toggled;
	visit_one(walk, access);
}

static void visit_pair(const struct walk *walk, const char *const names[2], reg_t set, reg_t clear,
		       uint64_t opened_by)
{
	for (unsigned int step = 0; step < 4; step++) {
		bool sets = step < 2;

		put(walk->run, sets ? clear : set, walk->run->counters);
		visit_one(walk, (struct access){ .name = names[!sets],
						 .reg = sets ? set : clear,
						 .writes = step % 2,
						 .opened_by = opened_by,
						 .counter = NO_COUNTER,
						 .value = walk->run->counters });
	}
	put(walk->run, clear, walk->run->counters);
}

static void visit_counter(const struct walk *walk, unsigned int n)
{
	struct run *run = walk->run;
	const uint64_t silent = armv8_filter(run->pmu, 0);

	put(run, PMSELR_EL0, n);
	if (n == CYCLE_COUNTER) {
		visit_both(walk, "PMCCFILTR_EL0", PMEVTYPER_EL0(n), n, 0, PMEVTYPER_U);
		visit_both(walk, "PMCCNTR_EL0", PMCCNTR_EL0, n, PMUSERENR_CR, 1);
	} else {
		visit_both(walk, "PMEVTYPER_EL0", PMEVTYPER_EL0(n), n, 0, PMEVTYPER_U);
		visit_both(walk, "PMEVCNTR_EL0", PMEVCNTR_EL0(n), n, PMUSERENR_ER, 1);
		visit_both(walk, "PMXEVCNTR_EL0", PMXEVCNTR_EL0, n, PMUSERENR_ER, 1);
	}
	visit_both(walk, "PMXEVTYPER_EL0", PMXEVTYPER_EL0, n, 0, PMEVTYPER_U);
	if (sources_of(run, n) & BIT(BY_INCREMENT)) {
		put(run, PMEVTYPER_EL0(n), armv8_filter(run->pmu, IN_USER | IN_GUEST | IN_KERNEL));
		put(run, PMCNTENSET_EL0, BIT(n));
		visit_one(walk, (struct access){ .name = "PMSWINC_EL0",
						 .reg = PMSWINC_EL0,
						 .writes = true,
						 .opened_by = PMUSERENR_EN | PMUSERENR_SW,
						 .counter = n,
						 .value = BIT(n),
						 .shows = PMEVCNTR_EL0(n) });
		put(run, PMCNTENCLR_EL0, BIT(n));
	}
	put(run, PMEVTYPER_EL0(n), silent);
}

void for_each_access(struct run *run,
		     void (*visit)(struct run *run, const struct access *access, void *context),
		     void *context)
{
	const struct walk walk = { run, visit, context };
	struct access shared = { .opened_by = PMUSERENR_EN, .counter = NO_COUNTER };

	need_whole_pmu(run);
	armv8_fill_counters(run);
	for_each_bit(n, run->counters)
		visit_counter(&walk, n);
	visit_pair(&walk, (const char *[]){ "PMCNTENSET_EL0", "PMCNTENCLR_EL0" }, PMCNTENSET_EL0,
		   PMCNTENCLR_EL0, PMUSERENR_EN);
	visit_pair(&walk, (const char *[]){ "PMOVSSET_EL0", "PMOVSCLR_EL0" }, PMOVSSET_EL0,
		   PMOVSCLR_EL0, PMUSERENR_EN);
	visit_pair(&walk, (const char *[]){ "PMINTENSET_EL1", "PMINTENCLR_EL1" }, PMINTENSET_EL1,
		   PMINTENCLR_EL1, 0);
	put(run, PMSELR_EL0, 0);
	visit_both(&walk, "PMSELR_EL0", PMSELR_EL0, NO_COUNTER, PMUSERENR_ER, CYCLE_COUNTER);
	visit_both(&walk, "PMCR_EL0", PMCR_EL0, NO_COUNTER, 0, PMCR_E);
	put_bits(run, PMCR_EL0, PMCR_E, PMCR_E);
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
	shared.value = get(run, PMUSERENR_EL0) ^ PMUSERENR_ALL;
	visit_one(&walk, shared);
}

enum trap try_access(struct run *run, const struct access *access, enum level level)
{
	struct regs *regs = run->pmu->regs;
	const reg_t reg = AT_LEVEL(level, access->reg);
	uint64_t before = get(run, access->shows), value = 0;
	enum trap trap = access->writes ? regs->write(regs, reg, access->value)
					: regs->read(regs, reg, &value);
	bool changes = access->writes && trap == TRAP_NONE;

	if (!access->writes && trap == TRAP_NONE)
		expect_bits(run, "the value read", value, before);
	if (changes)
		expect_that(run, "the write takes effect", get(run, access->shows) != before);
	else
		expect_bits(run, "the register afterwards", get(run, access->shows), before);
	if (changes && access->reg == PMUSERENR_EL0)
		put(run, PMUSERENR_EL0, before);
	return trap;
}
