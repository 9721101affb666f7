/* The machine as its firmware describes it, whether by ACPI or by a device tree. */
#pragma once

#include "lib/cpuset.h"

#define UART_LIMIT	     8
#define DOMAIN_RANGE_LIMIT   64
#define REDISTRIBUTOR_LIMIT  16
#define BOARD_WATCHDOG_LIMIT 16

/* What a controller between a PMU and the GIC needs before it passes the interrupt on. */
enum stacked_kind { STACKED_NONE, STACKED_TEGRA, STACKED_MEDIATEK_HIGH, STACKED_MEDIATEK_LOW };

struct machine_cpu {
	uint64_t id;		  /* APIC id, or MPIDR affinity */
	uint64_t release_address; /* Arm spin table; 0 with PSCI */
	uint64_t redistributor;	  /* GICv3, where ACPI names one for each CPU */
	uint32_t firmware_id;	  /* ACPI processor UID, or device tree phandle */
	uint32_t domain;	  /* NUMA */
	uint32_t pmu_line;	  /* Arm INTID of the overflow interrupt; 0 for none */
	enum stacked_kind stacked_kind;
	uint64_t stacked_address; /* of its registers for that line */
	bool pmu_line_is_edge;
	bool enabled; /* false: a socket that is empty or switched off */
};

/* lib/fdt/console.c and drivers/console/uart_soc.c depend on this order. */
enum uart_kind {
	UART_16550_PORT,
	UART_16550_MEMORY,
	UART_16550_MINI, /* the Raspberry Pi's */
	UART_PL011,
	UART_SBSA,
	UART_XEN,
	UART_FIRMWARE,
	UART_GENI,
	UART_UARTDM,
	UART_IMX,
	UART_LPUART,
	UART_LPUART_IMX, /* its registers start 16 bytes later */
	UART_MESON,
	UART_CADENCE,
	UART_ARMADA,
	UART_SAMSUNG,
	UART_SCIF,
	UART_SCIF_RZ,
};

struct uart {
	enum uart_kind kind;
	uint64_t base;
	unsigned int shift;   /* 16550: register n is at base + (n << shift) */
	unsigned int access;  /* bytes in one access */
	uint32_t clock_hz;    /* 0: unknown, so the firmware's divisor stays */
	uint32_t baud;	      /* 0: keep the current rate */
	unsigned int unit;    /* the n of ttySn or ttyAMAn */
	bool is_spare;	      /* opened only if console= names it */
	void (*notify)(void); /* Xen: tells the other end that the ring has changed */
	/* UART_FIRMWARE. receive() gives -1 if no character waits. */
	void (*send)(char character);
	int (*receive)(void);
};

enum board_watchdog_kind {
	WATCHDOG_OTHER,
	WATCHDOG_SBSA,
	WATCHDOG_SP805,
	WATCHDOG_DESIGNWARE,
	WATCHDOG_IMX,
	WATCHDOG_MESON,
	WATCHDOG_SUNXI,
	WATCHDOG_CADENCE,
	WATCHDOG_BCM2835,
	WATCHDOG_QUALCOMM,
	WATCHDOG_MEDIATEK,
};

/* A hardware watchdog, which resets the machine. */
struct board_watchdog {
	enum board_watchdog_kind kind;
	bool big_endian;
	uint64_t base; /* 0: not in memory */
	char name[32];
};

struct domain_range {
	uint64_t base, size;
	uint32_t domain;
};

enum psci_call { PSCI_NONE, PSCI_HVC, PSCI_SMC };

struct gic {
	unsigned int version; /* 0: none found */
	uint64_t distributor, cpu_interface;
	struct {
		uint64_t base, size;
	} redistributors[REDISTRIBUTOR_LIMIT];
	unsigned int redistributor_count;
	uint64_t redistributor_stride; /* 0: they follow each other without a gap */
};

/* A register that ACPI names. */
struct acpi_register {
	uint64_t address; /* 0: absent */
	bool is_port;
};

enum machine_table {
	TABLE_DOMAIN_RANGES,
	TABLE_UARTS,
	TABLE_REDISTRIBUTORS,
	TABLE_TREE_DEPTH,
	TABLE_WATCHDOGS,
	MACHINE_TABLES
};

#define IDENTITY_SIZE 65

/* Printable ASCII. Each is empty if firmware gives nothing, or only a placeholder. */
struct machine_identity {
	char maker[IDENTITY_SIZE], product[IDENTITY_SIZE], serial[IDENTITY_SIZE];
	char uuid[IDENTITY_SIZE], firmware[IDENTITY_SIZE];
};

enum rtc_kind { RTC_NONE, RTC_PL031, RTC_GOLDFISH };

struct machine {
	char name[64]; /* from SMBIOS or the device tree; may be empty */
	struct machine_identity identity;
	struct {
		enum rtc_kind kind;
		uint64_t base;
	} rtc; /* of a device tree */

	/* The index is the CPU's number. arch_init() moves the boot CPU to 0. */
	struct machine_cpu cpu[CPU_LIMIT];
	unsigned int cpu_count;
	unsigned int cpus_past_limit;
	const char *cpu_list_problem; /* why only the boot CPU is known */

	struct domain_range domain_range[DOMAIN_RANGE_LIMIT];
	unsigned int domain_range_count;

	struct uart uart[UART_LIMIT];
	unsigned int uart_count;
	const char *console_problem; /* why a device tree gives no console */

	struct board_watchdog watchdog[BOARD_WATCHDOG_LIMIT];
	unsigned int watchdog_count;

	/* For the report: what did not fit in each table, or NULL if everything did. */
	const char *table_full[MACHINE_TABLES];

	/* Arm */
	struct gic gic;
	enum psci_call psci;
	/* PSCI 0.1 has no fixed function numbers, so firmware names them. 0 for a later version. */
	uint32_t psci_0_1_cpu_on, psci_0_1_cpu_off;
	uint32_t virtual_timer_line, hypervisor_timer_line;
	const char *pmu_line_problem; /* why the firmware's PMU interrupts were refused */

	/* x86 */
	struct acpi_register pm_timer, pm1a_control, pm1b_control, reset;
	struct acpi_register sleep_control; /* in place of PM1, with hardware-reduced ACPI */
	uint8_t reset_value, sleep_type_a, sleep_type_b;
	bool can_sleep;
	uint64_t hpet;
};

extern struct machine machine;

/* The CPU with this id, added if it is new. NULL past CPU_LIMIT. */
struct machine_cpu *machine_add_cpu(struct machine *info, uint64_t id);
/* Makes the CPU with this id number 0 and enabled; the rest keep their order. */
void machine_set_boot_cpu(struct machine *info, uint64_t id);

/* Each of these sets its entry in table_full[] if there is no room. */

/* Ignores a range that is empty or wraps past the last address. */
void machine_add_domain_range(struct machine *info, struct domain_range range);
/* Ignores a UART that is already listed. */
void machine_add_uart(struct machine *info, const struct uart *uart);
void machine_add_watchdog(struct machine *info, const struct board_watchdog *watchdog);
void machine_add_redistributors(struct machine *info, uint64_t base, uint64_t size);
