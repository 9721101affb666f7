/*
 * Counters that only firmware can program. It loads a value only at a start, and every start clears
 * OF and so enables the interrupt. The driver therefore keeps each counter's settings, a value that
 * is still to be loaded and the overflows, and stops and starts a counter to change it.
 */
#include "drivers/pmu/irq.h"
#include "drivers/pmu/riscv/riscv.h"

#define SETTINGS (RISCV_CONTROL_EVENT | RISCV_CONTROL_KERNEL | RISCV_CONTROL_USER)

uint64_t riscv_count(struct pmu *pmu, unsigned int n)
{
	struct riscv *hart = riscv_of(pmu);
	bool unmasked = irq_mask();
	uint64_t count = hart->loaded & BIT(n) ? pmu_read(pmu, riscv_csr_of(pmu, n))
					       : hart->counter[n].value;

	irq_restore(unmasked);
	return count;
}

static bool has_wrapped(struct pmu *pmu, unsigned int n)
{
	return riscv_count(pmu, n) < riscv_of(pmu)->counter[n].value;
}

/* A guest may not see scountovf. Then a count below the one that was loaded shows the overflow. */
static void collect_overflows(struct pmu *pmu)
{
	struct riscv *hart = riscv_of(pmu);
	uint64_t open = hart->watched & ~hart->overflows, found = 0;

	if (!open || !(pmu->caps & (CAN_FLAG | CAN_INTERRUPT)))
		return;

	uint64_t flags = pmu->caps & CAN_FLAG ? pmu_read(pmu, SCOUNTOVF) : 0;

	for_each_bit(n, open)
		if (pmu->caps & CAN_FLAG ? flags & BIT(hart->counter[n].number)
					 : has_wrapped(pmu, n))
			found |= BIT(n);
	hart->overflows |= found;
	/* The hart requests an interrupt for these too. */
	if (hart->routed && (found & ~hart->interrupting))
		pmu_irq_add_credit(pmu);
}

static bool take_request(struct pmu *pmu)
{
	if (!(riscv_of(pmu)->extensions & HART_HAS_SSCOFPMF) || !(pmu_read(pmu, CSR(SIP)) & LCOFI))
		return false;
	pmu_write(pmu, CSR_CLEAR(SIP), LCOFI);
	return true;
}

/* After take_request(): puts the request back if an overflow still waits for the handler. */
static void renew_request(struct pmu *pmu)
{
	struct riscv *hart = riscv_of(pmu);

	collect_overflows(pmu);
	if (!hart->frozen && (hart->overflows & hart->interrupting))
		pmu_write(pmu, CSR_SET(SIP), LCOFI);
}

/* LCOFIE is the only mask there is, so it is set only while a counter in use wants interrupts. */
static void update_lcofie(struct pmu *pmu)
{
	struct riscv *hart = riscv_of(pmu);
	bool wanted = hart->routed &&
		      (hart->interrupting & (hart->started | hart->watched | hart->overflows));

	if (wanted == hart->lcofie)
		return;
	if (wanted && take_request(pmu))
		renew_request(pmu);
	hart->lcofie = wanted;
	pmu_write(pmu, wanted ? CSR_SET(SIE) : CSR_CLEAR(SIE), LCOFI);
}

static void stop_at_firmware(struct pmu *pmu, uint64_t counters)
{
	struct riscv *hart = riscv_of(pmu);

	counters &= hart->running;
	if (!counters)
		return;
	hart->running &= ~counters;
	sbi_do(pmu, SBI_STOP, 0, counters, 0);
	collect_overflows(pmu);
}

/* Takes the count and any overflow out of a stopped counter, before it is changed. */
static void unload(struct pmu *pmu, unsigned int n)
{
	struct riscv *hart = riscv_of(pmu);

	if (hart->watched & BIT(n))
		collect_overflows(pmu);
	hart->counter[n].value = riscv_count(pmu, n);
	hart->loaded &= ~BIT(n);
	hart->watched &= ~BIT(n);
}

/* The firmware refuses event 0, so a counter that is given it is only stopped. */
static bool has_event(const struct riscv_counter *counter)
{
	return counter->control & RISCV_CONTROL_EVENT;
}

bool riscv_bind(struct pmu *pmu, unsigned int n)
{
	struct riscv *hart = riscv_of(pmu);
	const struct riscv_counter *counter = &hart->counter[n];
	uint64_t flags = CONFIG_MINH | (counter->control & RISCV_CONTROL_USER ? 0 : CONFIG_UINH) |
			 (counter->control & RISCV_CONTROL_KERNEL ? 0 : CONFIG_SINH);

	if (hart->bound & BIT(n))
		return true;
	if (hart->configured & BIT(n))
		sbi_release(pmu, n);
	if (!sbi_bind(pmu, n, flags, counter->control & RISCV_CONTROL_EVENT, counter->data))
		return false;
	hart->bound |= BIT(n);
	return true;
}

/* Whether the start left OF set, because a request, perhaps a late one, came just before it. */
static bool start_was_overtaken(struct pmu *pmu, unsigned int n)
{
	struct riscv *hart = riscv_of(pmu);

	return (pmu->caps & CAN_FLAG) &&
	       (pmu_read(pmu, SCOUNTOVF) & BIT(hart->counter[n].number)) && !has_wrapped(pmu, n);
}

/* OpenSBI clears OF only while LCOFIP is clear, so a request is taken away during the call. */
static void start_at_firmware(struct pmu *pmu, unsigned int n)
{
	struct riscv *hart = riscv_of(pmu);
	bool requested = false;

	unload(pmu, n);
	if (!riscv_bind(pmu, n)) {
		sbi_value_of(pmu, SBI_CONFIG, (struct sbi_reply){ .error = SBI_ERR_NOT_SUPPORTED });
		return;
	}
	hart->loaded |= BIT(n);
	/* Each counter may have one request on its way. */
	for (unsigned int retries = count_bits(pmu->present);; retries--) {
		requested |= take_request(pmu);
		sbi_do(pmu, SBI_START, n, 1, START_SET_VALUE, hart->counter[n].value);
		if (!retries || !start_was_overtaken(pmu, n))
			break;
		sbi_do(pmu, SBI_STOP, n, 1, 0);
	}
	hart->running |= BIT(n);
	hart->watched |= BIT(n);
	if (requested)
		renew_request(pmu);
}

/* Makes the firmware run the counters that are started, and no others. */
static void apply(struct pmu *pmu)
{
	struct riscv *hart = riscv_of(pmu);
	uint64_t wanted = hart->frozen ? 0 : hart->started;

	stop_at_firmware(pmu, ~wanted);
	update_lcofie(pmu);
	for_each_bit(n, wanted & ~hart->running)
		start_at_firmware(pmu, n);
}

void riscv_set_count(struct pmu *pmu, unsigned int n, uint64_t value, bool now)
{
	struct riscv *hart = riscv_of(pmu);
	bool unmasked = irq_mask();

	stop_at_firmware(pmu, BIT(n));
	if (hart->watched & BIT(n))
		collect_overflows(pmu);
	hart->loaded &= ~BIT(n);
	hart->watched &= ~BIT(n);
	hart->counter[n].value = value & pmu->counter[n].mask;
	/* Without flags, only a new period ends an overflow, and not a count that is put back. */
	if (!(pmu->caps & CAN_FLAG) && (!now || hart->counter[n].value > pmu->counter[n].mask / 2))
		hart->overflows &= ~BIT(n);
	if (now && !(hart->started & BIT(n)) && has_event(&hart->counter[n]) &&
	    !(hart->counter[n].control & RISCV_CONTROL_KERNEL))
		start_at_firmware(pmu, n);
	apply(pmu);
	irq_restore(unmasked);
}

bool riscv_set_control(struct pmu *pmu, unsigned int n, uint64_t control, uint64_t data)
{
	struct riscv *hart = riscv_of(pmu);
	struct riscv_counter *counter = &hart->counter[n];
	bool unmasked = irq_mask(), accepted;

	if (((control ^ counter->control) & SETTINGS) || data != counter->data) {
		stop_at_firmware(pmu, BIT(n));
		unload(pmu, n);
		hart->bound &= ~BIT(n);
	}
	counter->control = control & ~RISCV_CONTROL_STARTED;
	counter->data = data;
	accepted = has_event(counter) && riscv_bind(pmu, n);
	hart->interrupting = with_bit(hart->interrupting, n, control & RISCV_CONTROL_INTERRUPT);
	hart->started = with_bit(hart->started, n, accepted && (control & RISCV_CONTROL_STARTED));
	hart->throttled &= ~BIT(n);
	apply(pmu);
	irq_restore(unmasked);
	return accepted || !has_event(counter);
}

void riscv_start(struct pmu *pmu, uint64_t counters)
{
	struct riscv *hart = riscv_of(pmu);
	bool unmasked = irq_mask();

	hart->started |= counters & pmu->usable & ~hart->throttled;
	apply(pmu);
	irq_restore(unmasked);
}

void riscv_stop(struct pmu *pmu, uint64_t counters)
{
	bool unmasked = irq_mask();

	riscv_of(pmu)->started &= ~counters;
	apply(pmu);
	irq_restore(unmasked);
}

uint64_t riscv_overflowed(struct pmu *pmu)
{
	struct riscv *hart = riscv_of(pmu);
	bool unmasked = irq_mask();

	collect_overflows(pmu);
	irq_restore(unmasked);
	return hart->overflows & (pmu->caps & CAN_FLAG ? UINT64_MAX : hart->interrupting);
}

void riscv_acknowledge(struct pmu *pmu, uint64_t counters)
{
	struct riscv *hart = riscv_of(pmu);
	bool unmasked = irq_mask();

	collect_overflows(pmu);
	counters &= hart->overflows;
	stop_at_firmware(pmu, counters);
	hart->overflows &= ~counters;
	hart->watched &= ~counters;
	if (counters && take_request(pmu))
		renew_request(pmu);
	apply(pmu);
	irq_restore(unmasked);
}

bool riscv_route(struct pmu *pmu, enum delivery delivery)
{
	bool unmasked = irq_mask();

	riscv_of(pmu)->routed = delivery == DELIVER_VECTOR && (pmu->caps & CAN_INTERRUPT);
	update_lcofie(pmu);
	irq_restore(unmasked);
	return delivery == DELIVER_NONE || riscv_of(pmu)->routed;
}

/* Every counter stops first, so that none overflows between the clearing of LCOFIP and a start. */
unsigned int riscv_interrupt(struct pmu *pmu, const struct frame *frame)
{
	const struct sample sample = { .frame = frame, .pc = frame->pc };
	struct riscv *hart = riscv_of(pmu);
	uint64_t due;

	hart->frozen = true;
	stop_at_firmware(pmu, hart->running);
	pmu_write(pmu, CSR_CLEAR(SIP), LCOFI);
	collect_overflows(pmu);
	due = hart->overflows & hart->interrupting;
	hart->overflows &= ~due;
	hart->watched &= ~due;
	for_each_bit(n, due) {
		if (!pmu_overflow(pmu, n, &sample)) {
			hart->throttled |= BIT(n);
			hart->started &= ~BIT(n);
		}
	}
	hart->frozen = false;
	apply(pmu);
	return count_bits(due);
}

void riscv_reset(struct pmu *pmu)
{
	struct riscv *hart = riscv_of(pmu);
	bool unmasked = irq_mask();

	for_each_bit(n, hart->configured)
		sbi_release(pmu, n);
	if (hart->page_was_set)
		sbi_try(pmu, SBI_SET_SNAPSHOT, UINT64_MAX, UINT64_MAX, 0);
	if (hart->extensions & HART_HAS_SSCOFPMF) {
		pmu_write(pmu, CSR_CLEAR(SIE), LCOFI);
		pmu_write(pmu, CSR_CLEAR(SIP), LCOFI);
	}
	pmu_write(pmu, SCOUNTEREN, 0);
	hart->configured = hart->bound = hart->loaded = hart->running = hart->watched = 0;
	hart->overflows = hart->started = hart->interrupting = hart->throttled = 0;
	hart->page_was_set = hart->frozen = hart->lcofie = false;
	for_each_bit(n, pmu->present) {
		hart->counter[n].control = pmu->code[lowest_bit(pmu->counter[n].events)];
		hart->counter[n].data = hart->counter[n].value = 0;
	}
	irq_restore(unmasked);
}
