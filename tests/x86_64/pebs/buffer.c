#include "tests/x86_64/pebs/buffer.h"

#include <string.h>

#define GUARD_BYTE 0xa5

static void detach(struct test_case *tc, void *pebs)
{
	tc->pmu->driver->stop(tc->pmu, tc->counters);
	pebs_detach(pebs);
}

uint64_t exact_counters(const struct buffer *buffer)
{
	uint64_t counters = 0;

	for_each_bit(n, buffer->counters)
		if (BIT(pebs_event(&buffer->pebs, n)) & RETIRED_EVENTS)
			counters |= BIT(n);
	return counters;
}

struct buffer *open_buffer(struct test_case *tc)
{
	struct buffer *buffer = case_scratch(tc, sizeof(*buffer));
	const char *why_not = pebs_probe(&buffer->pebs, tc->pmu);

	if (why_not)
		skip(tc, "%s", why_not);
	buffer->counters = buffer->pebs.counters & tc->counters;
	if (!exact_counters(buffer))
		skip(tc, "no counter that can be used has a known PEBS event");
	buffer->record_size = pebs_record_size(&buffer->pebs, 0);
	case_defer(tc, detach, &buffer->pebs);
	return buffer;
}

void use_pebs_counter(struct test_case *tc, const struct buffer *buffer, unsigned int n)
{
	tc->counter = n;
	tc->event = pebs_event(&buffer->pebs, n);
}

void expect_pebs_write(struct test_case *tc, enum trap trap)
{
	expect_trap(tc, "a write to a PEBS register", trap, TRAP_NONE);
}

void empty_buffer(struct test_case *tc, struct buffer *buffer, size_t room, size_t threshold)
{
	buffer->size = room * buffer->record_size;
	memset(buffer->before, GUARD_BYTE, GUARD_SIZE);
	memset(buffer->bytes, GUARD_BYTE, buffer->size + GUARD_SIZE);
	expect_pebs_write(tc, pebs_attach(&buffer->pebs, buffer->bytes, buffer->size,
					  threshold * buffer->record_size));
	pmu_write(tc->pmu, IA32_PERF_GLOBAL_OVF_CTRL, STATUS_OVF_BUF | tc->counters);
}

void start_pebs(struct test_case *tc, struct buffer *buffer, uint64_t counters)
{
	expect_pebs_write(tc, pebs_enable(&buffer->pebs, counters));
	tc->pmu->driver->start(tc->pmu, counters);
}

void stop_pebs(struct test_case *tc, struct buffer *buffer)
{
	tc->pmu->driver->stop(tc->pmu, buffer->counters);
	expect_pebs_write(tc, pebs_enable(&buffer->pebs, 0));
}

uint64_t records_in(struct test_case *tc, const struct buffer *buffer)
{
	uint64_t written = pebs_written(&buffer->pebs);

	expect_at_most(tc, "bytes that the index has moved", written, buffer->size);
	expect_equal(tc, "bytes after the last whole record", written % buffer->record_size, 0);
	return written / buffer->record_size;
}

struct pebs_record record_at(const struct buffer *buffer, uint64_t n)
{
	return pebs_parse(&buffer->pebs,
			  (const uint64_t *)(buffer->bytes + n * buffer->record_size));
}

/* For a record, the counter must go on a little past its wrap. */
void write_one_record(struct test_case *tc, struct buffer *buffer)
{
	start_pebs(tc, buffer, BIT(tc->counter));
	for (unsigned int jobs = 0; jobs < PERIOD && !pebs_written(&buffer->pebs); jobs++)
		do_job(tc, USER_JOB(SHORT_LOOPS / 4));
	stop_pebs(tc, buffer);
}

uint64_t bytes_changed(const uint8_t *guard)
{
	uint64_t changed = 0;

	for (size_t at = 0; at < GUARD_SIZE; at++)
		changed += guard[at] != GUARD_BYTE;
	return changed;
}
