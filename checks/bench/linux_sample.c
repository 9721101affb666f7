/*
 * Linux's init, for comparison: times a user loop with and without perf sampling it, as
 * measure.sample_cost does. Under -icount shift=0, a nanosecond is an instruction.
 */
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/reboot.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define PERIOD	   100003 /* cycles; perf throttles much shorter ones */
#define LOOPS	   5000000
#define RING_PAGES 16

static int64_t time_loop(void)
{
	struct timespec start, end;

	clock_gettime(CLOCK_MONOTONIC, &start);
	for (unsigned int i = 0; i < LOOPS; i++)
		__asm__ volatile("");
	clock_gettime(CLOCK_MONOTONIC, &end);
	return (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec;
}

static void measure(void)
{
	const size_t record_size = sizeof(struct perf_event_header) + sizeof(uint64_t);
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_HARDWARE,
					.config = PERF_COUNT_HW_CPU_CYCLES,
					.sample_period = PERIOD,
					.sample_type = PERF_SAMPLE_IP,
					.exclude_kernel = 1,
					.exclude_hv = 1 };
	int event = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	volatile struct perf_event_mmap_page *ring = mmap(
		NULL, (1 + RING_PAGES) * (size_t)getpagesize(), PROT_READ, MAP_SHARED, event, 0);
	int64_t sampled, samples;

	if (ring == MAP_FAILED) {
		perror("perf");
		return;
	}
	sampled = time_loop();
	ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
	samples = (int64_t)(ring->data_head / record_size);
	if (samples)
		printf("one sample: %ld ns\n", (sampled - time_loop()) / samples);
}

int main(void)
{
	measure();
	fflush(stdout);
	return reboot(RB_POWER_OFF);
}
