#include "kernel/steps/inputs.h"

#include <string.h>

#include "kernel/steps/convert.h"
#include "lib/memory.h"

#define SLOT_LIMIT 320
/* A counter that was set below this cannot wrap in a test, at any width. */
#define FAR_FROM_WRAP BIT(30)
#define FLAG_SET      1

enum slot_kind {
	SLOT_UNKNOWN,
	SLOT_COUNT,
	SLOT_CONTROL,
	SLOT_ROUTE,
	SLOT_FLAGS,
	SLOT_IDENTITY,
	SLOT_SETTING, /* these three are as in enum script_role */
	SLOT_RECORD,
	SLOT_INDEX,
};

/* One address. */
struct slot {
	reg_t reg;
	enum slot_kind kind;
	int counter;	     /* or SHARED */
	struct slot *holder; /* where the bits are kept that this address sets or clears */
	bool sets, clears;
	struct alias alias; /* of a count */
	uint64_t described; /* the bits that are in some counter's field */
	uint64_t plain;	    /* the bits that only hold what is written */
	uint64_t initial, value;
};

struct field {
	const struct slot *slot; /* NULL if the counter lacks this control */
	uint64_t mask;
	bool inverted;
};

struct symbolic_counter {
	struct field field[CONTROL_COUNT];
	uint64_t value, flag; /* hashes; the flag may also be 0 or FLAG_SET */
	bool near_wrap;
};

struct inputs {
	struct pmu *pmu;
	const struct script_pmu *known;
	struct slot slot[SLOT_LIMIT];
	unsigned int slots, described_slots;
	uint64_t counters; /* those that are followed */
	struct symbolic_counter counter[COUNTER_LIMIT];

	uint64_t modes;	     /* the shared settings that are in no field; 0 as after a reset */
	uint64_t request;    /* of an interrupt; 0 if there can be none */
	uint64_t interrupts; /* since `reset interrupts` */
	uint64_t pause;	     /* the loops since the last write, in which a line may settle */
	uint64_t past;	     /* the state before each write whose effect EL2 may have changed */
	uint64_t records;    /* what PEBS and the LBR have seen */
	bool can_interrupt, masked;

	/* By line: under what permission the whole script made each access from a lower level. */
	uint32_t permission[CONVERTED_LIMIT];
	bool is_whole, permission_changed;
};

#define for_each_slot(each, inputs)                                                            \
	for (struct slot * (each) = (inputs)->slot; (each) < (inputs)->slot + (inputs)->slots; \
	     (each)++)

static uint64_t mix(uint64_t first, uint64_t second)
{
	uint64_t hash = (first ^ (first >> 29)) * UINT64_C(0xbf58476d1ce4e5b9) + second + 1;

	hash = (hash ^ (hash >> 32)) * UINT64_C(0x94d049bb133111eb);
	return hash ^ (hash >> 31);
}

struct inputs *inputs_create(void)
{
	return memory_try_alloc(sizeof(struct inputs), 1, ANY_DOMAIN);
}

/* Once the table is full, all further addresses share its last slot, which is of unknown kind. */
static struct slot *slot_at(struct inputs *inputs, reg_t reg)
{
	static const enum slot_kind kinds[SCRIPT_FOREIGN + 1] = { [SCRIPT_SETTING] = SLOT_SETTING,
								  [SCRIPT_RECORD] = SLOT_RECORD,
								  [SCRIPT_INDEX] = SLOT_INDEX };
	struct slot *slot;

	reg &= REG_SPACE | REG_INDEX;
	for_each_slot(each, inputs)
		if (each->reg == reg)
			return each;
	if (inputs->slots == SLOT_LIMIT)
		return &inputs->slot[SLOT_LIMIT - 1];
	slot = &inputs->slot[inputs->slots++];
	*slot = (struct slot){ reg, kinds[script_role_of(inputs->known, reg)], .counter = SHARED,
			       .holder = slot };
	if (field_get(REG_SPACE, reg) == SPACE_LINE && (reg & ~LINE_NUMBER) == LINE_ENABLED(0))
		slot->kind = SLOT_ROUTE;
	return slot;
}

/* Descriptions. */

static void describe_field(struct inputs *inputs, unsigned int n, enum control control)
{
	struct reg_field field = inputs->pmu->driver->field(inputs->pmu, n, control);
	struct slot *slot;

	if (!field.mask)
		return;
	slot = slot_at(inputs, field.reg);
	slot->kind = control == CONTROL_FLAG ? SLOT_FLAGS : SLOT_CONTROL;
	slot->described |= field.mask;
	inputs->counter[n].field[control] = (struct field){ slot, field.mask, field.inverted };
	if (field.set) {
		slot_at(inputs, field.set)->holder = slot;
		slot_at(inputs, field.set)->sets = true;
	}
	if (field.clear) {
		slot_at(inputs, field.clear)->holder = slot;
		slot_at(inputs, field.clear)->clears = true;
	}
}

static void describe_counter(struct inputs *inputs, unsigned int n)
{
	struct alias list[ALIAS_LIMIT];

	for (unsigned int i = inputs->pmu->driver->aliases(inputs->pmu, n, list); i--;) {
		struct slot *slot = slot_at(inputs, list[i].reg);

		slot->kind = SLOT_COUNT;
		slot->counter = (int)n;
		slot->alias = list[i];
	}
	for (enum control control = 0; control < CONTROL_COUNT; control++)
		describe_field(inputs, n, control);
}

static void describe(struct inputs *inputs, struct pmu *pmu)
{
	static const enum slot_kind kinds[] = {
		[ROLE_CONTROL] = SLOT_CONTROL,	 [ROLE_COUNT] = SLOT_UNKNOWN,
		[ROLE_SET_ONLY] = SLOT_UNKNOWN,	 [ROLE_STATUS] = SLOT_UNKNOWN,
		[ROLE_IDENTITY] = SLOT_IDENTITY, [ROLE_ROUTE] = SLOT_ROUTE,
	};
	bool has_fields = (pmu->caps & CAN_STEP) && !inputs->known->calls_space;

	/* Without fields nothing tells counters apart, so the first stands for them all. */
	inputs->counters = has_fields ? pmu->present : pmu->present & -pmu->present;
	for (unsigned int i = 0; has_fields && i < pmu->register_count; i++) {
		struct slot *slot = slot_at(inputs, pmu->desc[i].reg);

		slot->kind = kinds[pmu->desc[i].role];
		slot->counter = (int)pmu->desc[i].counter;
		slot->plain = pmu->desc[i].writable ? pmu->desc[i].writable : UINT64_MAX;
	}
	for_each_bit(n, has_fields ? pmu->present : 0)
		describe_counter(inputs, n);
	for_each_slot(slot, inputs) {
		const struct script_register *known = script_register_at(inputs->known, slot->reg);

		if ((slot->kind == SLOT_CONTROL || slot->kind == SLOT_ROUTE) &&
		    pmu_try_read(pmu, slot->reg, &slot->initial) != TRAP_NONE)
			slot->initial = 0;
		if (known && known->bits)
			slot->initial &= known->bits;
	}
	if (inputs->known->selector)
		slot_at(inputs, inputs->known->selector)->described = UINT64_MAX;
	inputs->described_slots = inputs->slots;
}

/* The state. */

/* The register that the address stands for just now, if the driver has described it. */
static struct slot *resolve(struct inputs *inputs, reg_t reg)
{
	const struct script_pmu *known = inputs->known;
	struct slot *own = slot_at(inputs, reg), *other;

	if (own->kind != SLOT_UNKNOWN || !known->stands_for)
		return own;
	other = slot_at(
		inputs,
		known->stands_for(own->reg,
				  known->selector ? slot_at(inputs, known->selector)->value : 0));
	return other->kind == SLOT_UNKNOWN ? own : other;
}

static uint64_t bits_of(const struct field *field)
{
	return field->slot ? field->slot->value & field->mask : 0;
}

/* A control that the counter lacks stands in nobody's way. */
static bool is_on(const struct symbolic_counter *counter, enum control control)
{
	const struct field *field = &counter->field[control];

	return !field->slot || (bits_of(field) != 0) != field->inverted;
}

static uint64_t hash_routes(struct inputs *inputs)
{
	uint64_t hash = inputs->masked;

	for_each_slot(slot, inputs)
		if (slot->kind == SLOT_ROUTE)
			hash += mix(slot->reg, slot->value) - mix(slot->reg, slot->initial);
	return hash;
}

static uint64_t hash_modes(struct inputs *inputs)
{
	uint64_t hash = inputs->past;

	for_each_slot(slot, inputs)
		if (slot->counter == SHARED && slot->kind != SLOT_ROUTE)
			hash += mix(slot->reg, slot->value & ~slot->described) -
				mix(slot->reg, slot->initial & ~slot->described);
	return hash;
}

static uint64_t hash_everything(struct inputs *inputs)
{
	uint64_t hash = 0;

	for_each_slot(slot, inputs)
		hash += mix(slot->reg, slot->value) - mix(slot->reg, slot->initial);
	for_each_bit(n, inputs->counters)
		hash = mix(hash, mix(inputs->counter[n].value, inputs->counter[n].flag));
	return hash;
}

/* What one counter can learn of the others, by chaining or by a freeze. */
static uint64_t hash_wraps(struct inputs *inputs)
{
	uint64_t hash = 1;

	for_each_bit(n, inputs->counters) {
		const struct symbolic_counter *counter = &inputs->counter[n];

		if (counter->flag)
			hash += mix(mix(n, counter->flag), is_on(counter, CONTROL_INTERRUPT));
	}
	return hash;
}

static uint64_t hash_settings(struct inputs *inputs, unsigned int n)
{
	const struct symbolic_counter *counter = &inputs->counter[n];
	uint64_t hash = inputs->modes;

	for (enum control control = 0; control <= CONTROL_EVENT; control++)
		hash = mix(hash, bits_of(&counter->field[control]));
	for_each_slot(slot, inputs)
		if (slot->counter == (int)n && slot->kind == SLOT_CONTROL)
			hash = mix(hash, slot->value);
	return is_on(counter, CONTROL_INTERRUPT) ? mix(hash, hash_routes(inputs)) : hash;
}

/* An event that the driver does not know may be another counter's overflow. */
static bool has_known_event(const struct inputs *inputs, unsigned int n)
{
	const struct field *field = &inputs->counter[n].field[CONTROL_EVENT];

	for_each_bit(event, inputs->pmu->counter[n].events & ~BIT(EVENT_RAW))
		if (bits_of(field) == (inputs->pmu->code[event] & field->mask))
			return true;
	return false;
}

/* Whether a register without any described field has changed, and may have enabled counters. */
static bool may_all_count(struct inputs *inputs)
{
	for_each_slot(slot, inputs)
		if (slot->counter == SHARED && slot->kind != SLOT_ROUTE &&
		    slot->kind != SLOT_SETTING && !slot->described && slot->value != slot->initial)
			return true;
	return false;
}

/* What decides whether an access traps. */
static uint64_t hash_permission(struct inputs *inputs, reg_t reg)
{
	const struct slot *target = resolve(inputs, reg);
	uint64_t hash = mix(reg, target->reg);

	for_each_slot(slot, inputs)
		if (slot->counter == SHARED && slot->kind == SLOT_CONTROL && !slot->described)
			hash = mix(hash, slot->value);
	for_each_bit(n, reg & REG_LEVEL ? inputs->counters : 0) {
		const struct slot *slot = inputs->counter[n].field[CONTROL_USER_READ].slot;

		hash = mix(hash, slot ? slot->value : 0);
	}
	/* Whether a call is refused may depend on every earlier one. */
	return field_get(REG_SPACE, reg) == inputs->known->calls_space ? mix(hash, inputs->modes)
								       : hash;
}

/* Steps. */

static void count_on(struct inputs *inputs, unsigned int n, uint64_t work)
{
	struct symbolic_counter *counter = &inputs->counter[n];
	bool interrupts = is_on(counter, CONTROL_INTERRUPT);

	counter->value += mix(work, hash_settings(inputs, n));
	/* A handler clears the flag, so with one only the latest wrap matters. */
	if (counter->near_wrap)
		counter->flag = mix(interrupts ? 0 : counter->flag, counter->value);
}

static bool is_enabled(const struct symbolic_counter *counter)
{
	return is_on(counter, CONTROL_OWN_ENABLE) && is_on(counter, CONTROL_GLOBAL_ENABLE) &&
	       is_on(counter, CONTROL_MASTER_ENABLE);
}

/* Every step runs some instructions in the kernel, whatever its own level. */
static bool counts_at(const struct symbolic_counter *counter, enum level level)
{
	return is_on(counter, CONTROL_KERNEL) || level == LEVEL_GUEST ||
	       (level == LEVEL_USER && is_on(counter, CONTROL_USER));
}

/* The counters in `regardless` may count whatever their enables and filters say. */
static void do_work(struct inputs *inputs, uint64_t work, enum level level, uint64_t regardless)
{
	uint64_t entangled = 0;

	for_each_bit(n, inputs->counters) {
		const struct symbolic_counter *counter = &inputs->counter[n];

		if (!(regardless & BIT(n)) && !(is_enabled(counter) && counts_at(counter, level)))
			continue;
		count_on(inputs, n, work);
		if (inputs->modes || !has_known_event(inputs, n))
			entangled |= BIT(n);
	}
	work = entangled ? mix(work, hash_wraps(inputs)) : 0;
	for_each_bit(n, entangled)
		count_on(inputs, n, work);
}

/* An interrupt may come whenever the request changes, and in any pause while it lasts. */
static void follow_request(struct inputs *inputs, uint64_t pause)
{
	uint64_t request = 0;

	for_each_bit(n, inputs->counters) {
		const struct symbolic_counter *counter = &inputs->counter[n];

		if (counter->flag && is_on(counter, CONTROL_INTERRUPT))
			request += mix(mix(n, counter->flag),
				       bits_of(&counter->field[CONTROL_MASTER_ENABLE]) +
					       inputs->modes + hash_routes(inputs));
	}
	if (request && (request != inputs->request || pause)) {
		inputs->interrupts += mix(request, pause);
		inputs->can_interrupt = true;
	}
	inputs->request = request;
}

static void write_count(struct inputs *inputs, const struct slot *slot, uint64_t value)
{
	struct symbolic_counter *counter = &inputs->counter[slot->counter];
	uint64_t held =
		reg_alias_result(&slot->alias, inputs->pmu->counter[slot->counter].width, value);

	counter->value = mix(held, 0) - mix(0, 0);
	counter->near_wrap = held >= FAR_FROM_WRAP;
	/* Without a register for flags, it is the count's top bit that shows an overflow. */
	if (!counter->field[CONTROL_FLAG].slot)
		counter->flag = 0;
}

static void write_flags(struct inputs *inputs, uint64_t bits, bool set)
{
	for_each_bit(n, inputs->counters)
		if (bits & inputs->counter[n].field[CONTROL_FLAG].mask)
			inputs->counter[n].flag = set ? FLAG_SET : 0;
}

/* Such a write may set, reset or increment any counter. */
static void write_unexplained(struct inputs *inputs, struct slot *slot, uint64_t value)
{
	if (slot->kind == SLOT_UNKNOWN) {
		slot->value = 0;
		slot->value = mix(value, hash_modes(inputs));
	}
	inputs->modes = hash_modes(inputs);
	for_each_bit(n, value >= FAR_FROM_WRAP ? inputs->counters : 0)
		inputs->counter[n].near_wrap |= slot->kind == SLOT_UNKNOWN;
	do_work(inputs, mix(slot->reg, value), LEVEL_KERNEL, UINT64_MAX);
}

/* A counter that is not named may still be chained to one that is. */
static void increment(struct inputs *inputs, reg_t reg, uint64_t counters)
{
	uint64_t wraps = hash_wraps(inputs);

	for_each_bit(n, counters & inputs->counters)
		if (is_enabled(&inputs->counter[n]) || may_all_count(inputs))
			count_on(inputs, n, mix(reg, inputs->modes ? wraps : 0));
	if (wraps != hash_wraps(inputs))
		do_work(inputs, reg, LEVEL_GUEST, may_all_count(inputs) ? UINT64_MAX : 0);
}

static void write(struct inputs *inputs, reg_t reg, uint64_t value)
{
	struct slot *slot = resolve(inputs, reg), *holder = slot->holder;

	inputs->pause = 0;
	if (field_get(REG_LEVEL, reg) == LEVEL_GUEST && may_all_count(inputs)) {
		inputs->past = mix(mix(inputs->past, hash_everything(inputs)), mix(reg, value));
		inputs->modes = hash_modes(inputs);
	} else if (slot->reg == inputs->known->increment) {
		increment(inputs, reg, value);
	} else if (slot->sets || slot->clears) {
		holder->value = slot->sets ? holder->value | value : holder->value & ~value;
		if (holder->kind == SLOT_FLAGS) {
			holder->value &= ~holder->described;
			write_flags(inputs, value, slot->sets);
			/* Another bit may end a freeze. */
			if (may_all_count(inputs) && (value & ~holder->described))
				inputs->past = mix(inputs->past, value & ~holder->described);
		}
	} else if (slot->kind == SLOT_COUNT) {
		write_count(inputs, slot, value);
	} else if (slot->kind == SLOT_INDEX) {
		inputs->records = value;
	} else if (slot->kind == SLOT_RECORD) {
		/* They start at 0. */
		if (value || inputs->records)
			inputs->records = mix(inputs->records, mix(reg, value));
	} else if (slot->kind == SLOT_CONTROL || slot->kind == SLOT_ROUTE ||
		   slot->kind == SLOT_SETTING) {
		slot->value = value;
		/* Such as the bits of PMCR_EL0 that reset counters. */
		if (slot->counter == SHARED && slot->kind == SLOT_CONTROL &&
		    (value & ~(slot->plain | slot->described | slot->initial)))
			write_unexplained(inputs, slot, value);
	} else if (slot->kind == SLOT_UNKNOWN) {
		write_unexplained(inputs, slot, value);
	}
	if (holder->counter == SHARED)
		inputs->modes = hash_modes(inputs);
	follow_request(inputs, 0);
}

static uint64_t read(struct inputs *inputs, reg_t reg, uint64_t mask)
{
	const struct slot *slot = resolve(inputs, reg)->holder;
	uint64_t hash = inputs->modes;

	if (slot->kind == SLOT_COUNT)
		return inputs->counter[slot->counter].value + inputs->past;
	if (slot->kind == SLOT_IDENTITY || field_get(REG_SPACE, reg) == SPACE_CPUID)
		return 0;
	if (slot->kind == SLOT_CONTROL)
		return mix(hash, slot->value & mask);
	if (slot->kind == SLOT_SETTING)
		return mix(reg, slot->value);
	if (slot->kind == SLOT_RECORD || slot->kind == SLOT_INDEX)
		return mix(reg, inputs->records);
	/* A handler would have cleared the flag. */
	if (inputs->request)
		hash += inputs->masked;
	if (slot->kind != SLOT_FLAGS || (mask & ~slot->described))
		return mix(hash_everything(inputs), inputs->pause);
	for_each_bit(n, inputs->counters)
		if (mask & inputs->counter[n].field[CONTROL_FLAG].mask)
			hash = mix(hash, inputs->counter[n].flag);
	return hash;
}

/* PEBS depends on the counters, and a freeze of the LBR on their interrupts. */
static void record(struct inputs *inputs, uint64_t work)
{
	uint64_t hash = mix(mix(work, inputs->modes), inputs->request);

	for_each_bit(n, inputs->counters)
		if (is_enabled(&inputs->counter[n]))
			hash += inputs->counter[n].value;
	if (inputs->modes)
		inputs->records = mix(inputs->records, hash);
}

static void run(struct inputs *inputs, const struct job *job, const struct gate *gate)
{
	uint64_t work = mix(mix((uintptr_t)job->work, job->loops), job->level);

	if (gate->open_reg)
		write(inputs, gate->open_reg, gate->open);
	do_work(inputs, mix(work, gate->open_reg), job->level,
		may_all_count(inputs) ? UINT64_MAX : 0);
	inputs->pause += work;
	follow_request(inputs, work);
	record(inputs, work);
	if (gate->open_reg)
		write(inputs, gate->shut_reg, gate->shut);
}

static void restart(struct inputs *inputs)
{
	inputs->slots = inputs->described_slots;
	for_each_slot(slot, inputs)
		slot->value = slot->initial;
	for_each_bit(n, inputs->counters) {
		inputs->counter[n].value = inputs->counter[n].flag = 0;
		inputs->counter[n].near_wrap = false;
	}
	inputs->modes = inputs->request = inputs->interrupts = inputs->pause = 0;
	inputs->past = inputs->records = 0;
	inputs->masked = inputs->can_interrupt = inputs->permission_changed = false;
}

/* A step other than a named read. A read that nothing uses changes nothing on a healthy PMU. */
static void take_step(struct inputs *inputs, const struct script_step *step)
{
	const struct script_access *access = &step->access;

	if (step->action == SCRIPT_WRITE && access->traps == SCRIPT_NO_TRAP) {
		do_work(inputs, SCRIPT_WRITE, field_get(REG_LEVEL, access->reg), 0);
		write(inputs, access->reg, access->value);
	} else if (step->action == SCRIPT_READ && script_is_call(inputs->known, access->reg) &&
		   !script_register_at(inputs->known, access->reg)->read_only) {
		write_unexplained(inputs, slot_at(inputs, access->reg), inputs->modes);
	} else if (step->action == SCRIPT_RUN) {
		run(inputs, &step->run.job, &step->run.gate);
	} else if (step->action == SCRIPT_SLEEP || step->action == SCRIPT_WAIT) {
		do_work(inputs, step->action, LEVEL_KERNEL, 0);
		follow_request(inputs, step->action);
	} else if (step->action == SCRIPT_MASK || step->action == SCRIPT_UNMASK) {
		inputs->masked = step->action == SCRIPT_MASK;
		follow_request(inputs, 0);
	} else if (step->action == SCRIPT_RECOUNT) {
		inputs->interrupts = 0;
	}
}

/* An access that stays must keep its permission, or it could trap on a healthy PMU. */
static void follow_permission(struct inputs *inputs, const struct script_step *step)
{
	uint32_t permission;

	if (!script_is_access(step) ||
	    (!(step->access.reg & REG_LEVEL) && step->access.traps == SCRIPT_NO_TRAP))
		return;
	permission = (uint32_t)hash_permission(inputs, step->access.reg);
	if (inputs->is_whole)
		inputs->permission[step->line] = permission;
	inputs->permission_changed |= permission != inputs->permission[step->line];
}

uint64_t inputs_hash(struct inputs *inputs, const struct script *script)
{
	const struct script_step *last = &script->step[script->length - 1];
	uint64_t hash = 0;
	bool is_read = false;

	restart(inputs);
	for (const struct script_step *step = script->step; step < last; step++) {
		const struct script_access *access = &step->access;
		uint64_t value;

		follow_permission(inputs, step);
		if (step->action != SCRIPT_READ || !access->name) {
			take_step(inputs, step);
			continue;
		}
		do_work(inputs, SCRIPT_READ, field_get(REG_LEVEL, access->reg), 0);
		value = read(inputs, access->reg, last->expect.mask);
		is_read = true;
		hash += access->name == last->expect.name ? value : -value;
	}
	if (script_is_access(last))
		hash = hash_permission(inputs, last->access.reg);
	else if (!is_read) /* then it is a count of interrupts, or the handler has read it */
		hash = inputs->interrupts;
	return hash + inputs->permission_changed;
}

uint64_t inputs_start(struct inputs *inputs, struct pmu *pmu, const struct script *whole)
{
	uint64_t hash;

	memset(inputs, 0, sizeof(*inputs));
	inputs->pmu = pmu;
	inputs->known = whole->pmu;
	describe(inputs, pmu);
	inputs->is_whole = true;
	hash = inputs_hash(inputs, whole);
	inputs->is_whole = false;
	return hash;
}

bool inputs_can_interrupt(const struct inputs *inputs)
{
	return inputs->can_interrupt;
}
