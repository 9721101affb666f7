#include "kernel/alarm.h"

#include "arch/cpu.h"
#include "drivers/watchdog/board_watchdog.h"
#include "lib/options.h"

#define DEFAULT_WATCHDOG_SECONDS 10
#define MAX_WATCHDOG_FACTOR	 16U

static struct alarm_state {
	volatile uint64_t deadline; /* 0: off */
	void (*handler)(const struct frame *frame);
} alarms[CPU_LIMIT][ALARM_COUNT];

static uint64_t watchdog_seconds;

OPTION(.name = "watchdog", .form = "SECONDS", .parse = option_number, .store = &watchdog_seconds,
       .least = 1, .most = 86400,
       .help = "How long one case of a test may take before it counts as hung. Default: 10 seconds for each four CPUs, and at most 160, since virtual CPUs may share one real CPU");

uint64_t alarm_watchdog_period(void)
{
	if (watchdog_seconds)
		return watchdog_seconds * SECOND;
	return DEFAULT_WATCHDOG_SECONDS * SECOND *
	       MIN(MAX(machine.cpu_count / 4, 1U), MAX_WATCHDOG_FACTOR);
}

static void program_timer(const struct alarm_state *own)
{
	uint64_t first = UINT64_MAX;

	for (unsigned int alarm = 0; alarm < ALARM_COUNT; alarm++)
		if (own[alarm].deadline)
			first = MIN(first, own[alarm].deadline);
	if (first == UINT64_MAX)
		timer_cancel();
	else
		timer_set(first);
}

static void on_timer(const struct frame *frame, enum irq irq)
{
	void (*due[ALARM_COUNT])(const struct frame *frame) = { 0 };
	struct alarm_state *own = alarms[cpu_current()];
	uint64_t now = clock_now();

	(void)irq;
	for (unsigned int alarm = 0; alarm < ALARM_COUNT; alarm++) {
		if (own[alarm].deadline && own[alarm].deadline <= now) {
			own[alarm].deadline = 0;
			due[alarm] = own[alarm].handler;
		}
	}
	/* Do this first: a handler may end the case or switch threads, and not return. */
	program_timer(own);
	for (unsigned int alarm = 0; alarm < ALARM_COUNT; alarm++)
		if (due[alarm])
			due[alarm](frame);
}

void alarm_init(void)
{
	irq_set_handler(IRQ_TIMER, on_timer);
}

static void change(enum alarm alarm, uint64_t deadline, void (*handler)(const struct frame *frame))
{
	bool unmasked = irq_mask();
	struct alarm_state *own = alarms[cpu_current()];

	if (deadline || own[alarm].deadline) {
		own[alarm] = (struct alarm_state){ deadline, handler };
		program_timer(own);
	}
	irq_restore(unmasked);
}

void alarm_set(enum alarm alarm, uint64_t delay, void (*handler)(const struct frame *frame))
{
	/* Every case comes here before it measures, and again for each period that it lasts. */
	if (alarm == ALARM_WATCHDOG)
		board_watchdog_feed();
	change(alarm, clock_now() + MAX(delay, 1), handler);
}

void alarm_cancel(enum alarm alarm)
{
	change(alarm, 0, NULL);
}

bool alarm_is_set(enum alarm alarm)
{
	return alarms[cpu_current()][alarm].deadline;
}
