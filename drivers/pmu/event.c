#include "drivers/pmu/event.h"

int event_allocate(const struct pmu *pmu, enum event_id id, uint64_t taken)
{
	int best = -1;

	for_each_bit(n, pmu_counters_of(pmu, id) & ~taken)
		if (best < 0 ||
		    count_bits(pmu->counter[n].events) < count_bits(pmu->counter[best].events))
			best = (int)n;
	return best;
}

/*
 * A hardware period is at most max_period, half of what a write can set, so that the counter cannot
 * wrap twice before a late handler reads it. A longer period takes several of them.
 */
static void arm_hw_period(struct event *event, uint64_t wanted)
{
	struct pmu *pmu = event->pmu;
	const struct counter *counter = &pmu->counter[event->counter];
	uint64_t hw_period = MIN(wanted, counter->max_period);

	if (counter->period_step > 1)
		hw_period = ALIGN_UP(hw_period, counter->period_step);
	hw_period = MAX(hw_period, counter->min_period);
	event->armed = hw_period;
	pmu->driver->arm(pmu, event->counter, hw_period);
}

static bool on_overflow(struct listener *listener, const struct sample *sample)
{
	struct event *event = container_of(listener, struct event, listener);
	struct pmu *pmu = event->pmu;
	uint64_t counted = pmu->driver->read(pmu, event->counter), armed = event->armed;
	int64_t period = (int64_t)event->period, left = event->left - (int64_t)counted;

	atomic_fetch_add(&event->accumulated, counted);
	event->overflows++;
	if (counted < armed)
		event->early++;
	else
		event->skid = counted - armed;
	if (!period) {
		arm_hw_period(event, UINT64_MAX);
		return true;
	}
	if (left > 0) {
		event->left = left;
		arm_hw_period(event, left);
		return true;
	}

	/* The overshoot is carried into the next period, unless it is a whole period itself. */
	if (left <= -period) {
		event->dropped += -left;
		left = 0;
	}
	event->left = left += period;
	event->samples++;
	if (event->on_sample && !event->on_sample(event, sample))
		event->throttled = true;
	arm_hw_period(event, left);
	return !event->throttled;
}

bool event_open(struct event *event, struct pmu *pmu, unsigned int counter, struct event_spec spec)
{
	*event = (struct event){
		.listener = { on_overflow },
		.pmu = pmu,
		.counter = counter,
		.period = event->period,
		.on_sample = event->on_sample,
		.context = event->context,
		.left = (int64_t)event->period,
	};
	spec.interrupt = true;
	if (counter >= COUNTER_LIMIT || !(pmu->usable & BIT(counter)) ||
	    !pmu->driver->select(pmu, counter, &spec))
		return false;
	if (pmu->driver->acknowledge)
		pmu->driver->acknowledge(pmu, BIT(counter));
	arm_hw_period(event, event->period ? event->period : UINT64_MAX);
	pmu->counter[counter].listener = &event->listener;
	return true;
}

void event_start(struct event *event)
{
	event->pmu->driver->start(event->pmu, BIT(event->counter));
}

void event_stop(struct event *event)
{
	event->pmu->driver->stop(event->pmu, BIT(event->counter));
}

void event_close(struct event *event)
{
	struct pmu *pmu = event->pmu;

	if (!event->listener.overflow || pmu->counter[event->counter].listener != &event->listener)
		return;
	event_stop(event);
	/* A late interrupt must not add the count to the total a second time. */
	__atomic_store_n(&pmu->counter[event->counter].listener, NULL, __ATOMIC_SEQ_CST);
	atomic_store(&event->accumulated, event_total(event));
	event->listener.overflow = NULL;
}

uint64_t event_total(const struct event *event)
{
	struct pmu *pmu = event->pmu;
	uint64_t accumulated, live;

	/*
	 * An overflow between the two reads adds to the total and re-arms the counter, which would
	 * lose a period. It may come as an NMI, so we cannot mask it; read again instead.
	 */
	do {
		accumulated = atomic_load(&event->accumulated);
		live = event->listener.overflow ? pmu->driver->read(pmu, event->counter) : 0;
	} while (accumulated != atomic_load(&event->accumulated));

	return accumulated + live;
}
