#include "arch/x86_64/clock.h"

#include "arch/cpu.h"
#include "arch/x86_64/apic.h"
#include "arch/x86_64/calibrate.h"
#include "arch/x86_64/instructions.h"
#include "arch/x86_64/local.h"

#define PM_TIMER_HZ	 3579545
#define PM_TIMER_WIDTH	 24   /* some have 32, whose low bits do as well */
#define HPET_PERIOD	 0x04 /* femtoseconds */
#define HPET_MOST_PERIOD 100000000
#define HPET_CONFIG	 0x10
#define HPET_ENABLE	 BIT(0)
#define HPET_COUNTER	 0xf0
#define HPET_SIZE	 0x400
#define FEMTOSECONDS	 UINT64_C(1000000000000000)
#define PIT_HZ		 1193182
#define PIT_CHANNEL2	 0x42
#define PIT_COMMAND	 0x43
#define PIT_LATCH2	 0x80
#define PIT_FREE_RUN2	 0xb4
#define PIT_GATE_PORT	 0x61
#define PIT_GATE2	 0x01
#define PIT_GATE_KEEP	 0x0c /* the NMI enables; the speaker goes off */
#define PIT_TRIES	 3
#define MEGAHERTZ	 UINT64_C(1000000)
#define GUESSED_HZ	 (3000 * MEGAHERTZ)

/* Both rates are scaled by 2^32. */
static uint64_t ns_per_tick = (SECOND << FRACTION_BITS) / GUESSED_HZ;
static uint64_t timer_counts_per_ns;
static uint64_t boot_ticks;
static const char *source = "a guess";
static volatile uint32_t *hpet, *pm_timer;

uint64_t clock_now(void)
{
	return times_fraction(clock_ticks() - this_cpu()->clock_base, ns_per_tick);
}

static uint32_t read_pm_timer(void)
{
	return pm_timer ? *pm_timer : port_read32((uint16_t)machine.pm_timer.address);
}

static uint32_t read_hpet(void)
{
	return hpet[HPET_COUNTER / 4];
}

static uint32_t read_pit(void)
{
	uint32_t low;

	port_write(PIT_COMMAND, PIT_LATCH2);
	low = port_read(PIT_CHANNEL2);
	return ~(low | (uint32_t)port_read(PIT_CHANNEL2) << 8);
}

static uint32_t read_apic_timer(void)
{
	return ~apic_read(APIC_TIMER_CURRENT);
}

static uint64_t tsc_hz_by(uint32_t (*read)(void), unsigned int width, uint64_t hz)
{
	struct ratio ratio = calibrate_counter(read, width);

	if (!ratio.counts)
		return 0;
	return ratio.ticks / ratio.counts * hz + ratio.ticks % ratio.counts * hz / ratio.counts;
}

static uint64_t by_pm_timer(void)
{
	if (!machine.pm_timer.address)
		return 0;
	if (!machine.pm_timer.is_port)
		pm_timer = device_map(machine.pm_timer.address, sizeof(*pm_timer), MAP_DEVICE);
	return tsc_hz_by(read_pm_timer, PM_TIMER_WIDTH, PM_TIMER_HZ);
}

static uint64_t by_hpet(void)
{
	uint32_t period, config;
	uint64_t hz;

	if (!machine.hpet)
		return 0;
	hpet = device_map(machine.hpet, HPET_SIZE, MAP_DEVICE);
	period = hpet[HPET_PERIOD / 4];
	if (!period || period > HPET_MOST_PERIOD)
		return 0;
	config = hpet[HPET_CONFIG / 4];
	hpet[HPET_CONFIG / 4] = config | HPET_ENABLE;
	hz = tsc_hz_by(read_hpet, 32, FEMTOSECONDS / period);
	hpet[HPET_CONFIG / 4] = config;
	return hz;
}

static uint64_t by_cpuid(void)
{
	struct cpuid crystal = cpuid_if_present(0x15, 0);

	if (crystal.eax && crystal.ebx && crystal.ecx)
		return (uint64_t)crystal.ecx * crystal.ebx / crystal.eax;
	return (cpuid_if_present(0x16, 0).eax & BITS(15, 0)) * MEGAHERTZ;
}

/* The PIT wraps in 55 ms. A stall that hides a wrap makes the TSC look fast, never slow. */
static uint64_t by_pit(void)
{
	uint64_t least = UINT64_MAX;

	port_write(PIT_GATE_PORT, (port_read(PIT_GATE_PORT) & PIT_GATE_KEEP) | PIT_GATE2);
	port_write(PIT_COMMAND, PIT_FREE_RUN2);
	port_write(PIT_CHANNEL2, 0);
	port_write(PIT_CHANNEL2, 0);
	for (unsigned int n = 0; n < PIT_TRIES && least; n++) {
		uint64_t hz = tsc_hz_by(read_pit, 16, PIT_HZ);

		least = MIN(least, hz);
	}
	return least;
}

static uint64_t by_guess(void)
{
	return GUESSED_HZ;
}

const char *clock_init(void)
{
	static const struct {
		const char *name;
		uint64_t (*tsc_hz)(void);
	} sources[] = {
		{ "PM timer", by_pm_timer }, { "HPET", by_hpet },     { "CPUID", by_cpuid },
		{ "PIT", by_pit },	     { "a guess", by_guess },
	};
	struct ratio timer;
	uint64_t hz = 0;

	boot_ticks = clock_ticks();
	clock_init_cpu();
	for (size_t n = 0; hz < MEGAHERTZ; n++) {
		source = sources[n].name;
		hz = sources[n].tsc_hz();
	}
	ns_per_tick = (SECOND << FRACTION_BITS) / hz;

	apic_write(APIC_TIMER_INITIAL, UINT32_MAX);
	timer = calibrate_counter(read_apic_timer, 32);
	timer_cancel();
	if (!timer.counts)
		return "the local APIC's timer does not run";
	timer_counts_per_ns =
		(timer.counts << FRACTION_BITS) / MAX(times_fraction(timer.ticks, ns_per_tick), 1);
	return NULL;
}

/* A TSC that is behind the boot CPU's must not make the time negative. */
void clock_init_cpu(void)
{
	uint64_t ticks = clock_ticks();

	this_cpu()->clock_base = MIN(boot_ticks, ticks);
}

const char *clock_source(void)
{
	return source;
}

static void timer_start(uint64_t duration, uint32_t vector)
{
	uint64_t counts = times_fraction(duration, timer_counts_per_ns);

	apic_write(APIC_LVT_TIMER, vector);
	apic_write(APIC_TIMER_INITIAL, (uint32_t)MIN(counts, UINT32_MAX - 1) + 1);
}

void timer_set(uint64_t deadline)
{
	uint64_t now = clock_now();

	timer_start(deadline > now ? deadline - now : 0, VECTOR_TIMER);
}

void timer_cancel(void)
{
	apic_write(APIC_TIMER_INITIAL, 0);
}

void clock_sleep(uint64_t duration)
{
	timer_cancel();
	timer_start(duration, VECTOR_WAKE);
	cpu_sleep();
	timer_cancel();
}

void clock_delay(uint64_t duration)
{
	uint64_t start = clock_now();

	while (clock_now() - start < duration)
		cpu_relax();
}
