/* Random operations on the table of software events, beside a plain reference. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "arch/cpu.h"
#include "arch/interrupt.h"
#include "drivers/pmu/soft/table.h"
#include "lib/random.h"

#define SEEDS	   200
#define OPERATIONS 300
#define EVENTS	   10
#define SLOT_LIMIT 8
#define EMPTY	   (-1)

static bool interrupts_on = true;
static unsigned int warnings;

bool irq_mask(void)
{
	bool were_on = interrupts_on;

	interrupts_on = false;
	return were_on;
}

void irq_restore(bool unmasked)
{
	interrupts_on = unmasked;
}

void cpu_relax(void)
{
	fail_msg("the lock was left held");
}

static void count_warning(const struct soft_table *table, const struct soft_event *event)
{
	assert_false(table->locked);
	assert_int_equal(event->code, 0);
	warnings++;
}

/* The parts between underscores, in capitals, joined again. */
static void clean_plainly(const char *name, char *cleaned)
{
	char copy[SOFT_NAME_SIZE], *rest = copy;
	int length = 0;

	snprintf(copy, sizeof(copy), "%s", name);
	*cleaned = '\0';
	for (const char *part; (part = strsep(&rest, "_"));)
		if (*part)
			length += sprintf(cleaned + length, "%s%s", length ? "_" : "", part);
	for (; *cleaned; cleaned++)
		if (strchr("abz", *cleaned))
			*cleaned ^= 0x20;
}

static void names_are_cleaned(void **state)
{
	struct random random = random_stream("names", 0);

	(void)state;
	for (unsigned int i = 0; i < 20000; i++) {
		char name[SOFT_NAME_SIZE] = "", expected[SOFT_NAME_SIZE];

		for (uint64_t length = random_below(&random, 9); length--;)
			name[length] = "___abzQ.9`{\xe4"[random_below(&random, 12)];
		clean_plainly(name, expected);
		for (unsigned int times = 0; times < 2; times++) {
			soft_clean_name(name);
			assert_string_equal(name, expected);
		}
	}
}

struct plain_table {
	int occupant[SLOT_LIMIT];
	bool used[SLOT_LIMIT], overflowed;
	unsigned int size;
	/* Every code ever given, and whose it still is. */
	struct {
		uint64_t code;
		int event;
	} given[OPERATIONS];
	unsigned int codes;
};

static int find_occupant(const struct plain_table *plain, int event)
{
	for (unsigned int slot = 0; slot < plain->size; slot++)
		if (plain->occupant[slot] == event)
			return (int)slot;
	return EMPTY;
}

static void check_register(struct soft_table *table, struct plain_table *plain,
			   struct soft_event *event, int index)
{
	uint64_t before = event->code;
	int slot = find_occupant(plain, EMPTY);

	soft_register(table, event);
	if (find_occupant(plain, index) != EMPTY) {
		assert_int_equal(event->code, before);
		return;
	}
	for (int unused = (int)plain->size - 1; unused >= 0; unused--)
		slot = plain->used[unused] ? slot : unused;
	if (slot == EMPTY) {
		plain->overflowed = true;
		assert_int_equal(event->code, 0);
		return;
	}
	assert_int_equal(event->code & ~SOFT_CODE_GENERATION, 0x20000 + slot);
	for (unsigned int i = 0; i < plain->codes; i++)
		assert_int_not_equal(plain->given[i].code, event->code);
	plain->occupant[slot] = index;
	plain->used[slot] = true;
	plain->given[plain->codes].code = event->code;
	plain->given[plain->codes++].event = index;
}

static void check_deregister(struct soft_table *table, struct plain_table *plain,
			     struct soft_event *event, int index)
{
	soft_deregister(table, event);
	assert_int_equal(event->code, 0);
	if (find_occupant(plain, index) != EMPTY)
		plain->occupant[find_occupant(plain, index)] = EMPTY;
	for (unsigned int i = 0; i < plain->codes; i++)
		if (plain->given[i].event == index)
			plain->given[i].event = EMPTY;
}

static void check_acquire(struct soft_table *table, uint64_t code,
			  const struct soft_event *expected)
{
	assert_ptr_equal(soft_acquire(table, code), expected);
	assert_int_equal(table->locked, expected != NULL);
	assert_int_equal(interrupts_on, !expected);
	if (expected)
		soft_release(table);
}

static void the_table_agrees_with_the_reference(void **state)
{
	(void)state;
	for (unsigned int seed = 0; seed < SEEDS; seed++) {
		struct random random = random_stream("table", seed);
		struct plain_table plain = { .size = 1 + seed % SLOT_LIMIT };
		struct soft_slot *slots = test_calloc(plain.size, sizeof(*slots));
		struct soft_table table = { slots, plain.size, .warn_full = count_warning };
		struct soft_event events[EVENTS] = { 0 };

		memset(plain.occupant, EMPTY, sizeof(plain.occupant));
		warnings = 0;
		for (unsigned int step = 0; step < OPERATIONS; step++) {
			int index = (int)random_below(&random, EVENTS);

			if (random_below(&random, 2))
				check_register(&table, &plain, &events[index], index);
			else
				check_deregister(&table, &plain, &events[index], index);
			assert_int_equal(warnings, plain.overflowed);
			for (unsigned int i = 0; i < plain.codes; i++)
				check_acquire(&table, plain.given[i].code,
					      plain.given[i].event == EMPTY
						      ? NULL
						      : &events[plain.given[i].event]);
			check_acquire(&table, 0, NULL);
			check_acquire(&table, SOFT_CODE_BASE + plain.size, NULL);
			check_acquire(&table, random_next(&random), NULL);
		}
		test_free(slots);
	}
}

static void a_slot_out_of_generations_is_retired(void **state)
{
	struct soft_slot slot = { .generation =
					  (uint32_t)field_get(SOFT_CODE_GENERATION, UINT64_MAX) };
	struct soft_table table = { &slot, .size = 1 };
	struct soft_event event = { 0 };

	(void)state;
	soft_register(&table, &event);
	assert_int_equal(event.code, SOFT_CODE_GENERATION | SOFT_CODE_BASE);
	soft_deregister(&table, &event);
	soft_register(&table, &event);
	assert_int_equal(event.code, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_are_cleaned),
		cmocka_unit_test(the_table_agrees_with_the_reference),
		cmocka_unit_test(a_slot_out_of_generations_is_retired),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
