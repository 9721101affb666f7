/* The CMASK, INV and edge fields, for the tests of the area `cross` and for random programs. */
#include "tests/support/crossing/design.h"
#include "tests/support/x86_64/steps.h"

#define CMASK(threshold) ((uint64_t)(threshold) << 24)

_Static_assert(CMASK(0xff) == EVTSEL_CMASK, "CMASK() is misplaced");

static bool has_modifiers(const struct test_case *tc)
{
	return tc->pmu->driver->field == x86_control_field && x86_counter_registers(tc).event;
}

MODIFIER("CMASK=1", EVENT_INSTRUCTIONS, CMASK(1), &spin_loop, false, has_modifiers);
MODIFIER("CMASK=2 and INV", EVENT_CYCLES, CMASK(2) | EVTSEL_INV, &spin_loop, false, has_modifiers);
MODIFIER("CMASK=1 and edge detect", EVENT_INSTRUCTIONS, CMASK(1) | EVTSEL_EDGE, &cache_miss_loop,
	 false, has_modifiers);

/* Each cycle has exactly one cycle event. */
MODIFIER("CMASK=2", EVENT_CYCLES, CMASK(2), &spin_loop, true, has_modifiers);
MODIFIER("CMASK=1 and INV", EVENT_CYCLES, CMASK(1) | EVTSEL_INV, &spin_loop, true, has_modifiers);
MODIFIER("CMASK=1 and edge detect", EVENT_CYCLES, CMASK(1) | EVTSEL_EDGE, &spin_loop, true,
	 has_modifiers);
