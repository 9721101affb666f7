/* What the runner does for the models: lists their shapes and faults, and switches them in. */
#include <string.h>

#include "drivers/model/core/fault.h"
#include "drivers/model/core/shape.h"
#include "kernel/report/observer.h"
#include "kernel/report/report.h"

static void list_shapes_and_faults(void)
{
	for_each_registered(shape, model_shapes)
		report_comment("shape", "%s", shape);
	for_each_registered(fault, model_faults)
		report_comment("fault", "%s", fault);
}

/* A native test's interrupts go straight to their handlers. */
static void switch_models_in(const char *test)
{
	model_set_active(!strncmp(test, "model.", strlen("model.")));
}

OBSERVER(.list = list_shapes_and_faults, .test_starts = switch_models_in);
