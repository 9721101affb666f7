/* Exceptions other than interrupts. */
#include "arch/aarch64/exception.h"

#include "arch/aarch64/level.h"
#include "arch/aarch64/sysreg.h"
#include "arch/aarch64/sysreg_table.h"
#include "lib/fatal.h"

#define INSTRUCTION_SIZE 4
#define LINK_REGISTER	 30
#define ESR_CLASS	 BITS(31, 26)

enum {
	CLASS_UNKNOWN = 0x00,
	CLASS_SVC = 0x15,
	CLASS_HVC = 0x16,
	CLASS_SYSREG = 0x18,
	CLASS_INSTRUCTION_ABORT_BELOW = 0x20,
	CLASS_INSTRUCTION_ABORT,
	CLASS_PC_ALIGNMENT,
	CLASS_DATA_ABORT_BELOW = 0x24,
	CLASS_DATA_ABORT,
};

/* In page_fault.S. */
void page_fault_load(uint64_t address);

static void (*unexpected_hook)(const struct frame *frame, const struct exception *exception);

void exception_set_hook(void (*hook)(const struct frame *frame, const struct exception *exception))
{
	unexpected_hook = hook;
}

void page_fault_provoke(void)
{
	page_fault_load(PAGE_FAULT_PROVOKED_AT);
}

unsigned int frame_registers(const struct frame *frame, struct named_value *list)
{
	static const char names[GENERAL_REGISTERS][4] = {
		"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",	 "x7",	"x8",  "x9",  "x10",
		"x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
		"x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30",
	};
	const struct exception_frame *saved = container_of(frame, struct exception_frame, frame);
	unsigned int count = 0;

	list[count++] = (struct named_value){ "pc", frame->pc };
	list[count++] = (struct named_value){ "pstate", saved->spsr };
	list[count++] = (struct named_value){ "sp", (uintptr_t)(saved + 1) };
	for (unsigned int n = 0; n < GENERAL_REGISTERS; n++)
		list[count++] = (struct named_value){ names[n], saved->x[n] };
	return count;
}

static const char *name_of(uint64_t class)
{
	switch (class) {
	case CLASS_UNKNOWN:
		return "undefined instruction";
	case CLASS_SYSREG:
		return "trapped system register access";
	case CLASS_INSTRUCTION_ABORT_BELOW:
	case CLASS_INSTRUCTION_ABORT:
		return "instruction abort";
	case CLASS_PC_ALIGNMENT:
		return "misaligned program counter";
	case CLASS_DATA_ABORT_BELOW:
	case CLASS_DATA_ABORT:
		return "data abort";
	default:
		return "synchronous exception";
	}
}

static void report(struct exception_frame *saved, const struct exception *exception)
{
	if (unexpected_hook)
		unexpected_hook(&saved->frame, exception);
	if (!exception->is_page_fault || saved->frame.pc != (uintptr_t)page_fault_load)
		fatal(exception->name);
	saved->frame.pc += INSTRUCTION_SIZE;
}

static struct exception read_syndrome(void)
{
	if (at_el2())
		return (struct exception){ .code = read_sysreg(esr_el2),
					   .address = read_sysreg(far_el2) };
	return (struct exception){ .code = read_sysreg(esr_el1), .address = read_sysreg(far_el1) };
}

/* Makes an exception that EL1's vectors forwarded by HVC look as if it was taken to EL2. */
static struct exception unwrap_guest_exception(struct exception_frame *saved)
{
	saved->frame.pc = read_guest_sysreg(ELR);
	saved->spsr = read_guest_sysreg(SPSR);
	saved->frame.user = (saved->spsr & PSTATE_MODE) == MODE_EL0;
	return (struct exception){ .code = read_guest_sysreg(ESR),
				   .address = read_guest_sysreg(FAR) };
}

static bool within(uint64_t pc, const void *start, const void *end)
{
	return pc >= (uintptr_t)start && pc < (uintptr_t)end;
}

void exception_synchronous(struct exception_frame *saved)
{
	struct exception exception = read_syndrome();

	if (within(saved->frame.pc, vectors_guest, vectors_guest_end))
		exception = unwrap_guest_exception(saved);

	uint64_t class = field_get(ESR_CLASS, exception.code);

	if (class == CLASS_SVC || class == CLASS_HVC)
		return;
	if (saved->frame.pc == (uintptr_t)level_leave) {
		saved->frame.pc = (uintptr_t)level_return;
		saved->spsr = PSTATE_DAIF | kernel_mode();
		return;
	}
	if (within(saved->frame.pc, sysreg_stubs, sysreg_stubs_end) &&
	    (class == CLASS_UNKNOWN || class == CLASS_SYSREG)) {
		saved->x[0] = class == CLASS_SYSREG ? TRAP_PROTECTION : TRAP_UNDEFINED;
		saved->frame.pc = saved->x[LINK_REGISTER];
		return;
	}
	exception.name = name_of(class);
	exception.is_page_fault = class == CLASS_DATA_ABORT || class == CLASS_DATA_ABORT_BELOW;
	report(saved, &exception);
}

void exception_unexpected(struct exception_frame *saved)
{
	report(saved, &(struct exception){ .name = "FIQ or SError", .code = read_syndrome().code });
}
