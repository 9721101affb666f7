#include "kernel/script/x86_64/facilities.h"

#include "drivers/pmu/x86_64/amd.h"
#include "drivers/pmu/x86_64/intel/pebs.h"
#include "drivers/pmu/x86_64/lbr.h"
#include "kernel/runner/test.h"

struct facilities {
	unsigned int open;
	struct lbr lbr;
	struct pebs pebs;
};

static void skip_if(struct test_case *tc, const char *why_not)
{
	if (why_not)
		case_skip(tc, "%s", why_not);
}

void *facilities_open(struct test_case *tc, unsigned int needs)
{
	struct facilities *facilities = case_scratch(tc, sizeof(*facilities));

	case_defer(tc, facilities_close, facilities);
	facilities->open = needs & NEEDS_SVM;
	if (needs & NEEDS_LBR) {
		skip_if(tc, lbr_probe(&facilities->lbr, tc->pmu));
		facilities->open |= NEEDS_LBR;
		lbr_empty(&facilities->lbr);
	}
	if (needs & NEEDS_PEBS) {
		skip_if(tc, pebs_probe(&facilities->pebs, tc->pmu));
		facilities->open |= NEEDS_PEBS;
		if (pebs_try_attach(&facilities->pebs) != TRAP_NONE)
			case_skip(tc, "IA32_DS_AREA cannot be written");
	}
	return facilities;
}

void facilities_close(struct test_case *tc, void *context)
{
	struct facilities *facilities = context;
	const unsigned int open = facilities->open;

	facilities->open = 0;
	if (open & NEEDS_PEBS) {
		tc->pmu->driver->stop(tc->pmu, tc->counters);
		pebs_detach(&facilities->pebs);
	}
	if (open & NEEDS_LBR)
		lbr_reset(&facilities->lbr);
	if (open & NEEDS_SVM)
		pmu_write(tc->pmu, EFER, pmu_read(tc->pmu, EFER) & ~EFER_SVME);
}
