#include "kernel/perfmon/sessions.h"

/* All four counts share a word, so that one exchange both checks and reserves. */
static const struct {
	uint64_t count, barred_by;
} fields[] = {
	[SESSION_TASK] = { BITS(15, 0), BITS(31, 16) },
	[SESSION_CPU_WIDE] = { BITS(31, 16), BITS(15, 0) },
	[SESSION_DEBUGGER] = { BITS(47, 32), BITS(63, 48) },
	[SESSION_CPU_WIDE_DEBUG] = { BITS(63, 48), BITS(47, 32) },
};

bool session_reserve(struct sessions *sessions, enum session_kind kind)
{
	uint64_t counts = atomic_load(&sessions->counts);

	do {
		if ((counts & fields[kind].barred_by) ||
		    field_get(fields[kind].count, counts) == SESSION_LIMIT)
			return false;
	} while (!atomic_compare_exchange_weak(&sessions->counts, &counts,
					       counts + field_put(fields[kind].count, 1)));
	return true;
}

bool session_release(struct sessions *sessions, enum session_kind kind)
{
	uint64_t counts = atomic_load(&sessions->counts);

	do {
		if (!(counts & fields[kind].count))
			return false;
	} while (!atomic_compare_exchange_weak(&sessions->counts, &counts,
					       counts - field_put(fields[kind].count, 1)));
	return true;
}

unsigned int session_count(struct sessions *sessions, enum session_kind kind)
{
	return (unsigned int)field_get(fields[kind].count, atomic_load(&sessions->counts));
}
