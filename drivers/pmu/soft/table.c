#include "drivers/pmu/soft/table.h"

#include "arch/cpu.h"
#include "arch/interrupt.h"

static void lock(struct soft_table *table)
{
	bool unmasked = irq_mask();

	while (atomic_exchange(&table->locked, true))
		cpu_relax();
	table->was_unmasked = unmasked;
}

void soft_release(struct soft_table *table)
{
	bool unmasked = table->was_unmasked;

	atomic_store(&table->locked, false);
	irq_restore(unmasked);
}

void soft_clean_name(char *name)
{
	char *out = name;

	for (const char *in = name; *in; in++) {
		if (*in == '_' && (out == name || in[1] == '_' || !in[1]))
			continue;
		*out++ = *in >= 'a' && *in <= 'z' ? (char)(*in - 'a' + 'A') : *in;
	}
	*out = '\0';
}

/* NULL unless the code is that of the event now in the slot. */
static struct soft_slot *slot_of(const struct soft_table *table, uint64_t code)
{
	uint64_t index = field_get(SOFT_CODE_SLOT, code);
	struct soft_slot *slot;

	if (index >= table->size)
		return NULL;
	slot = &table->slot[index];
	return slot->event && atomic_load(&slot->event->code) == code ? slot : NULL;
}

static bool holds(const struct soft_table *table, const struct soft_event *event)
{
	const struct soft_slot *slot = slot_of(table, atomic_load(&event->code));

	return slot && slot->event == event;
}

/* One that was never used, else the lowest free one. The table's size if there is none. */
static unsigned int free_slot(struct soft_table *table)
{
	unsigned int index = 0;

	if (table->ever_used < table->size)
		return table->ever_used++;
	/* A slot that has run out of generations is retired, so no code is ever given twice. */
	while (index < table->size &&
	       (table->slot[index].event ||
		table->slot[index].generation > field_get(SOFT_CODE_GENERATION, UINT64_MAX)))
		index++;
	return index;
}

/* False if there is no room. */
static bool admit(struct soft_table *table, struct soft_event *event)
{
	unsigned int index = free_slot(table);

	event->name[SOFT_NAME_SIZE - 1] = '\0';
	soft_clean_name(event->name);
	atomic_store(&event->running, 0);
	atomic_store(&event->code, 0);
	if (index == table->size)
		return false;
	table->slot[index].event = event;
	atomic_store(&event->code, field_put(SOFT_CODE_GENERATION, table->slot[index].generation) |
					   SOFT_CODE_BASE | index);
	return true;
}

void soft_register(struct soft_table *table, struct soft_event *event)
{
	bool warns = false;

	lock(table);
	if (!holds(table, event) && !admit(table, event)) {
		warns = !table->has_warned;
		table->has_warned = true;
	}
	soft_release(table);
	if (warns && table->warn_full)
		table->warn_full(table, event);
}

void soft_deregister(struct soft_table *table, struct soft_event *event)
{
	lock(table);
	if (holds(table, event)) {
		struct soft_slot *slot = slot_of(table, atomic_load(&event->code));

		slot->event = NULL;
		slot->generation++;
		atomic_store(&event->running, 0);
		atomic_store(&event->code, 0);
	}
	soft_release(table);
}

struct soft_event *soft_acquire(struct soft_table *table, uint64_t code)
{
	struct soft_slot *slot;

	lock(table);
	slot = slot_of(table, code);
	if (slot)
		return slot->event;
	soft_release(table);
	return NULL;
}
