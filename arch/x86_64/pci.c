#include "arch/x86_64/pci.h"

#include "arch/cpu.h"
#include "arch/interrupt.h"
#include "arch/x86_64/entry.h"
#include "arch/x86_64/instructions.h"

#define PCI_ADDRESS_PORT 0xcf8
#define PCI_DATA_PORT	 0xcfc
#define PCI_ENABLE	 BIT(31)
#define PCI_FUNCTION	 BITS(19, 12)
#define PCI_OFFSET_LOW	 BITS(7, 2)
#define PCI_OFFSET_HIGH	 BITS(11, 8)
#define PORT_FUNCTION	 BITS(15, 8)
/* AMD's extension past offset 0xff: BKDG for family 10h, "Northbridge Configuration Register". */
#define PORT_OFFSET_HIGH   BITS(27, 24)
#define MSR_NB_CFG	   0xc001001f
#define NB_CFG_CF8_EXTENDS BIT(46)

static void pci_transfer(uint64_t index, uint64_t *value, bool write)
{
	static bool ports_in_use;

	while (__atomic_test_and_set(&ports_in_use, __ATOMIC_ACQUIRE))
		cpu_relax();
	port_write32(PCI_ADDRESS_PORT,
		     PCI_ENABLE | field_put(PORT_FUNCTION, field_get(PCI_FUNCTION, index)) |
			     field_put(PORT_OFFSET_HIGH, field_get(PCI_OFFSET_HIGH, index)) |
			     (index & PCI_OFFSET_LOW));
	if (write)
		port_write32(PCI_DATA_PORT, (uint32_t)*value);
	else
		*value = port_read32(PCI_DATA_PORT);
	__atomic_clear(&ports_in_use, __ATOMIC_RELEASE);
}

/* Without the extension, a high offset would reach a low register instead. */
static bool pci_extend(uint64_t *before)
{
	uint64_t config;

	if (access_rdmsr(MSR_NB_CFG, before) != TRAP_NONE)
		return false;
	config = *before | NB_CFG_CF8_EXTENDS;
	return access_wrmsr(MSR_NB_CFG, &config) == TRAP_NONE &&
	       (msr_read(MSR_NB_CFG) & NB_CFG_CF8_EXTENDS);
}

enum trap pci_access(uint64_t index, uint64_t *value, bool write)
{
	bool unmasked = irq_mask();
	enum trap trap = TRAP_NONE;
	uint64_t config;

	if (!(index & PCI_OFFSET_HIGH)) {
		pci_transfer(index, value, write);
	} else if (pci_extend(&config)) {
		pci_transfer(index, value, write);
		msr_write(MSR_NB_CFG, config);
	} else {
		trap = TRAP_UNDEFINED;
	}
	irq_restore(unmasked);
	return trap;
}
