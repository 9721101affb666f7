/* Opens the way for a PMU's SPI through the controller that an SoC stacks on its GIC. */
#include "arch/aarch64/gic/stacked.h"

#include "arch/cpu.h"

/* NVIDIA's legacy interrupt controller, as in Linux and the Tegra X1's register headers. */
#define ICTLR_CPU_IER_SET   0x24
#define ICTLR_CPU_IEP_CLASS 0x2c
#define ICTLR_SIZE	    0x40

void gic_open_stacked_line(const struct machine_cpu *cpu)
{
	if (!cpu->pmu_line || cpu->stacked_kind == STACKED_NONE)
		return;

	uint32_t bit = BIT(cpu->pmu_line % 32);
	size_t size = cpu->stacked_kind == STACKED_TEGRA ? ICTLR_SIZE : sizeof(uint32_t);
	volatile uint32_t *words = device_map(cpu->stacked_address, size, MAP_DEVICE);

	if (!words)
		return;
	if (cpu->stacked_kind == STACKED_TEGRA) {
		words[ICTLR_CPU_IEP_CLASS / sizeof(*words)] &= ~bit;
		words[ICTLR_CPU_IER_SET / sizeof(*words)] = bit;
	} else if (cpu->stacked_kind == STACKED_MEDIATEK_LOW) {
		*words |= bit;
	} else {
		*words &= ~bit;
	}
}
