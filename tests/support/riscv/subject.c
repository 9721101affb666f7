#include "tests/support/riscv/subject.h"

#include <string.h>

#define CACHE_CODES	(7 << 3)
#define CACHE_OPERATION BITS(2, 1)
#define DTLB_READ_MISS	0x19
#define FIRMWARE_BITS	16
#define MARK_SHIFT	3
#define CACHE_LOOPS	20
#define MEASURING_TRIES 3

struct subject subject_on(const struct test_case *tc, unsigned int n)
{
	const struct riscv *hart = riscv_of(tc->pmu);
	uint64_t steady = hart->counter[n].takes & STEADY_EVENTS;

	if (hart->firmware & BIT(n))
		return (struct subject){ n, SET_TIMER_EVENT, KIND_FIRMWARE };
	return (struct subject){ n, steady ? tc->pmu->code[lowest_bit(steady)] : 0,
				 hart->programmable & BIT(n) ? KIND_PROGRAMMABLE : KIND_FIXED };
}

static void add(struct subjects *list, struct subject s)
{
	if (s.event && list->count < SUBJECT_LIMIT)
		list->item[list->count++] = s;
}

/* The first counter with its steadiest event, and the last that takes another; cycles if it can. */
static void add_programmable(const struct test_case *tc, struct subjects *list)
{
	const struct riscv *hart = riscv_of(tc->pmu);
	struct subject first = { 0 }, last = { 0 };

	for_each_bit(n, hart->programmable) {
		struct subject s = subject_on(tc, n);

		if (!first.event) {
			first = s;
			continue;
		}
		if (first.event != SBI_CYCLES && (hart->counter[n].takes & BIT(EVENT_CYCLES)))
			s.event = SBI_CYCLES;
		if (s.event && s.event != first.event)
			last = s;
	}
	add(list, first);
	add(list, last);
}

/* The search begins at the TLB, since a workload can make that miss even in an emulator. */
static void add_cache_event(struct test_case *tc, struct subjects *list)
{
	uint64_t counters = riscv_of(tc->pmu)->programmable;

	for (unsigned int i = 0; counters && i < CACHE_CODES; i++) {
		uint64_t event = SBI_CACHE_EVENT((DTLB_READ_MISS + i) % CACHE_CODES);
		struct sbi_reply reply;

		if ((event & CACHE_OPERATION) == CACHE_OPERATION)
			continue;
		reply = sbi_try(tc->pmu, SBI_CONFIG, 0, counters, 0, event, 0);
		if (reply.error != SBI_SUCCESS)
			continue;
		riscv_reset(tc->pmu);
		if (reply.value < COUNTER_LIMIT && (counters & BIT(reply.value)))
			add(list, (struct subject){ reply.value, event, KIND_CACHE });
		return;
	}
}

struct subjects subjects_find(struct test_case *tc, unsigned int kinds)
{
	const struct riscv *hart = riscv_of(tc->pmu);
	struct subjects list = { 0 };

	if (kinds & KIND_PROGRAMMABLE)
		add_programmable(tc, &list);
	for_each_bit(n, kinds & KIND_FIXED ? hart->hardware & ~hart->programmable : 0)
		add(&list, subject_on(tc, n));
	if (kinds & KIND_CACHE)
		add_cache_event(tc, &list);
	if ((kinds & KIND_FIRMWARE) && hart->firmware)
		add(&list, subject_on(tc, lowest_bit(hart->firmware)));
	return list;
}

struct subjects subjects_need(struct test_case *tc, unsigned int kinds)
{
	struct subjects list = subjects_find(tc, kinds);

	if (list.count)
		return list;
	if (kinds == KIND_FIRMWARE)
		case_skip(tc, "the firmware has no counters of its own");
	if (kinds == KIND_CACHE)
		case_skip(tc, "the firmware offers no cache event");
	case_skip(tc, "the firmware offers no %s for instructions, branches or cycles",
		  kinds == KIND_FIXED  ? "fixed counter"
		  : kinds & KIND_FIXED ? "counter"
				       : "programmable counter");
}

struct subjects subjects_of_instructions(struct test_case *tc, unsigned int kinds)
{
	struct subjects all = subjects_find(tc, kinds), list = { 0 };

	for (unsigned int i = 0; i < all.count; i++)
		if (all.item[i].event == SBI_INSTRUCTIONS)
			add(&list, all.item[i]);
	if (!list.count)
		case_skip(tc, "the firmware offers no such counter for instructions");
	return list;
}

struct subjects subjects_pair(struct test_case *tc)
{
	struct subjects all = subjects_find(tc, KIND_HARDWARE);
	const struct subject *first = all.item;

	for (const struct subject *other = first + 1; other < first + all.count; other++) {
		if (other->event == first->event)
			continue;
		return first->n < other->n ? (struct subjects){ 2, { *first, *other } }
					   : (struct subjects){ 2, { *other, *first } };
	}
	case_skip(tc, "needs two hardware counters with different events");
}

struct subjects subjects_of_firmware(struct test_case *tc, uint64_t first, uint64_t second)
{
	uint64_t counters = riscv_of(tc->pmu)->firmware;

	if (count_bits(counters) < 2)
		case_skip(tc, "needs two firmware counters");
	return (struct subjects){ 2,
				  { { lowest_bit(counters), first, KIND_FIRMWARE },
				    { bit_length(counters) - 1, second, KIND_FIRMWARE } } };
}

void subject_describe(struct test_case *tc, const struct subject *s, const char *step)
{
	case_detail(tc, "%s counter %u with event %#lx%s%s",
		    s->kind == KIND_FIRMWARE ? "firmware" : "hardware", s->n, s->event,
		    *step ? ", " : "", step);
}

bool subject_begin(struct test_case *tc, const struct subject *s)
{
	riscv_reset(tc->pmu);
	subject_describe(tc, s, "");
	return true;
}

/* With a base of 0, as Linux calls it. config.base tries the others. */
void subject_configure(struct test_case *tc, const struct subject *s, uint64_t flags)
{
	struct sbi_reply reply = sbi_try(tc->pmu, SBI_CONFIG, 0, BIT(s->n), flags, s->event, 0);

	if (s->kind == KIND_FIRMWARE && reply.error == SBI_ERR_NOT_SUPPORTED)
		case_skip(tc, "firmware counter %u cannot count event %#lx", s->n, s->event);
	expect_trap(tc, "the result of configuring the counter", reply.error, SBI_SUCCESS);
	expect_equal(tc, "the counter that the firmware configured", reply.value, s->n);
}

void subject_start(struct test_case *tc, const struct subject *s, uint64_t value)
{
	expect_trap(tc, "the result of starting the counter",
		    sbi_try(tc->pmu, SBI_START, s->n, 1, START_SET_VALUE, value).error,
		    SBI_SUCCESS);
}

/* The value must be ignored, and is one that would show. */
void subject_resume(struct test_case *tc, const struct subject *s)
{
	expect_trap(tc, "the result of starting the counter without a value",
		    sbi_try(tc->pmu, SBI_START, s->n, 1, 0, subject_mark(tc, s, 3)).error,
		    SBI_SUCCESS);
}

void subject_stop(struct test_case *tc, const struct subject *s)
{
	expect_trap(tc, "the result of stopping the counter",
		    sbi_try(tc->pmu, SBI_STOP, s->n, 1, 0).error, SBI_SUCCESS);
}

void subject_launch(struct test_case *tc, const struct subject *s, uint64_t flags, uint64_t value)
{
	subject_configure(tc, s, flags);
	subject_start(tc, s, value);
}

uint64_t subject_read(struct test_case *tc, const struct subject *s)
{
	return s->kind == KIND_FIRMWARE ? sbi_do(tc->pmu, SBI_FW_READ, s->n)
					: pmu_read(tc->pmu, riscv_csr_of(tc->pmu, s->n));
}

bool subject_was_running(struct test_case *tc, const struct subject *s)
{
	uint64_t before;
	bool moved;

	if (s->kind != KIND_FIRMWARE)
		return sbi_try(tc->pmu, SBI_STOP, s->n, 1, 0).error == SBI_SUCCESS;
	before = subject_read(tc, s);
	subject_work(tc, s);
	moved = subject_read(tc, s) != before;
	sbi_try(tc->pmu, SBI_STOP, s->n, 1, 0);
	return moved;
}

const struct workload *subject_find_workload(const char *name)
{
	for_each_registered(work, workloads)
		if (!strcmp(work->name, name))
			return work;
	return NULL;
}

void subject_work(struct test_case *tc, const struct subject *s)
{
	if (s->kind == KIND_FIRMWARE) {
		for (unsigned int i = 0; i < TIMER_CALLS; i++)
			pmu_write(tc->pmu, HART_CAUSE(SBI_FW_SET_TIMER), 0);
	} else if (s->kind == KIND_CACHE) {
		const struct workload *tlb = subject_find_workload("tlb_miss_loop");

		do_job(tc, JOB(cache_miss_loop, CACHE_LOOPS, LEVEL_KERNEL));
		if (tlb)
			do_job(tc, JOB(*tlb, CACHE_LOOPS, LEVEL_KERNEL));
	} else {
		do_job(tc, KERNEL_JOB(SHORT_LOOPS));
	}
}

/* A fresh counter and one read, so that faults of stopping, reloading and reading play no part. */
static uint64_t least_of_runs(struct test_case *tc, const struct subject *s, uint64_t flags,
			      const struct job *job)
{
	uint64_t least = UINT64_MAX;

	for (unsigned int try = 0; try < MEASURING_TRIES; try++) {
		uint64_t count;

		subject_launch(tc, s, flags, 0);
		do_job(tc, job);
		count = subject_read(tc, s);
		riscv_reset(tc->pmu);
		if (!count || count == least)
			return count;
		least = MIN(least, count);
	}
	return least;
}

uint64_t subject_added(struct test_case *tc, const struct subject *s, uint64_t flags,
		       const struct job *job)
{
	uint64_t one = least_of_runs(tc, s, flags, JOB(*job->work, 1, job->level));
	uint64_t all = least_of_runs(tc, s, flags, job);

	return all - MIN(all, one);
}

static uint64_t count_work(struct test_case *tc, const struct subject *s, uint64_t flags)
{
	uint64_t count;

	subject_launch(tc, s, CONFIG_MINH | flags, 0);
	subject_work(tc, s);
	count = subject_read(tc, s);
	riscv_reset(tc->pmu);
	return count;
}

bool subjects_get_filters(struct test_case *tc)
{
	/* The run with the filter comes first, so that a cold cache cannot pass for one. */
	for_each_subject(s, tc, subjects_find(tc, KIND_HARDWARE | KIND_CACHE)) {
		uint64_t excluded = count_work(tc, s, CONFIG_SINH);

		if (excluded < count_work(tc, s, 0) / 8)
			return true;
	}
	return false;
}

void subjects_need_filters(struct test_case *tc)
{
	if (!subjects_get_filters(tc))
		case_skip(tc, "no counter obeys SINH, which the firmware may ignore");
}

uint64_t subject_mask(const struct test_case *tc, const struct subject *s)
{
	return low_bits(s->kind == KIND_FIRMWARE ? FIRMWARE_BITS
						 : riscv_of(tc->pmu)->counter[s->n].width);
}

uint64_t subject_mark(const struct test_case *tc, const struct subject *s, unsigned int number)
{
	return number * ((subject_mask(tc, s) >> MARK_SHIFT) + 1);
}

void subject_expect_mark(struct test_case *tc, const struct subject *s, const char *what,
			 uint64_t count, unsigned int number)
{
	uint64_t mark = subject_mark(tc, s, number);

	expect_between(tc, what, count, mark, mark + subject_mark(tc, s, 1) / 2);
}

/* Firmware with narrower limits of its own may say FAILED. */
void subject_expect_bad_address(struct test_case *tc, enum trap error)
{
	const char *what = "the result of a call with an address that S-mode cannot write";

	if (error == SBI_ERR_FAILED)
		prefer_trap(tc, what, error, SBI_ERR_INVALID_ADDRESS);
	else
		expect_trap(tc, what, error, SBI_ERR_INVALID_ADDRESS);
}
