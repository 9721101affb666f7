#include "tests/x86_64/pebs/buffer.h"

#include <string.h>

#define GUARD_BYTE 0xa5

static void detach(struct test_case *tc, void *pebs)
{
	tc->pmu->driver->stop(tc->pmu, tc->counters);
	pebs_detach(pebs);
}

uint64_t pebs_buffer_exact_counters(const struct pebs_buffer *buffer)
{
	uint64_t counters = 0;

	for_each_bit(n, buffer->counters)
		if (BIT(pebs_event(&buffer->pebs, n)) & RETIRED_EVENTS)
			counters |= BIT(n);
	return counters;
}

struct pebs_buffer *pebs_buffer_open(struct test_case *tc)
{
	struct pebs_buffer *buffer = case_scratch(tc, sizeof(*buffer));
	const char *why_not = pebs_probe(&buffer->pebs, tc->pmu);

	if (why_not)
		case_skip(tc, "%s", why_not);
	buffer->counters = buffer->pebs.counters & tc->counters;
	if (!pebs_buffer_exact_counters(buffer))
		case_skip(tc, "no counter that can be used has a known PEBS event");
	buffer->record_size = pebs_record_size(&buffer->pebs, 0);
	case_defer(tc, detach, &buffer->pebs);
	pebs_fail_on_trap(tc, "a write to IA32_DS_AREA", pebs_try_attach(&buffer->pebs));
	return buffer;
}

void pebs_buffer_use_counter(struct test_case *tc, const struct pebs_buffer *buffer, unsigned int n)
{
	tc->counter = n;
	tc->event = pebs_event(&buffer->pebs, n);
}

void pebs_fail_on_trap(struct test_case *tc, const char *what, enum trap trap)
{
	if (trap != TRAP_NONE)
		expect_trap(tc, what, trap, TRAP_NONE);
}

void pebs_buffer_reset(struct test_case *tc, struct pebs_buffer *buffer, size_t room,
		       size_t threshold)
{
	buffer->size = room * buffer->record_size;
	memset(buffer->pebs.store.before, GUARD_BYTE, PEBS_GUARD_SIZE);
	memset(buffer->pebs.store.bytes, GUARD_BYTE, buffer->size + PEBS_GUARD_SIZE);
	pebs_empty(&buffer->pebs, buffer->size, threshold * buffer->record_size);
	pmu_write(tc->pmu, IA32_PERF_GLOBAL_OVF_CTRL, STATUS_OVF_BUF | tc->counters);
}

void pebs_buffer_start(struct test_case *tc, struct pebs_buffer *buffer, uint64_t counters)
{
	pebs_fail_on_trap(tc, "a write to IA32_PEBS_ENABLE",
			  pebs_try_enable(&buffer->pebs, counters));
	tc->pmu->driver->start(tc->pmu, counters);
}

void pebs_buffer_stop(struct test_case *tc, struct pebs_buffer *buffer)
{
	tc->pmu->driver->stop(tc->pmu, buffer->counters);
	pebs_fail_on_trap(tc, "a write to IA32_PEBS_ENABLE", pebs_try_enable(&buffer->pebs, 0));
}

uint64_t pebs_buffer_count(struct test_case *tc, const struct pebs_buffer *buffer)
{
	uint64_t written = pebs_written(&buffer->pebs);

	expect_at_most(tc, "bytes by which the PEBS index has advanced from the buffer's base",
		       written, buffer->size);
	expect_equal(tc, "bytes after the last whole record in the PEBS buffer",
		     written % buffer->record_size, 0);
	return written / buffer->record_size;
}

struct pebs_record pebs_buffer_record(const struct pebs_buffer *buffer, uint64_t n)
{
	return pebs_parse(&buffer->pebs, n * buffer->record_size);
}

/* A record is written only when more events follow the overflow. */
void pebs_buffer_await_record(struct test_case *tc, struct pebs_buffer *buffer)
{
	pebs_buffer_start(tc, buffer, BIT(tc->counter));
	for (unsigned int jobs = 0; jobs < PERIOD && !pebs_written(&buffer->pebs); jobs++)
		do_job(tc, USER_JOB(SHORT_LOOPS / 4));
	pebs_buffer_stop(tc, buffer);
}

uint64_t pebs_guard_bytes_changed(const uint8_t *guard)
{
	uint64_t changed = 0;

	for (size_t at = 0; at < PEBS_GUARD_SIZE; at++)
		changed += guard[at] != GUARD_BYTE;
	return changed;
}
