/* Creates the core of a model on one CPU. */
#include "drivers/model/core/core.h"

#include <stdio.h>
#include <string.h>

#include "arch/cpu.h"
#include "drivers/model/core/fault.h"
#include "drivers/model/core/irq.h"
#include "drivers/model/core/shape.h"
#include "lib/fatal.h"
#include "lib/memory.h"
#include "lib/options.h"

#define DELAY_LIMIT 1000000

static uint64_t latency = 8, jitter;

OPTION(.name = "latency", .form = "N", .parse = option_number, .store = &latency,
       .most = DELAY_LIMIT,
       .help = "Delay each model interrupt by N instructions after its overflow; by default 8");
OPTION(.name = "jitter", .form = "N", .parse = option_number, .store = &jitter, .most = DELAY_LIMIT,
       .help = "Delay each model interrupt by a further 0 to N instructions; by default 0");

struct pmu_io *model_create(struct model_family *family)
{
	unsigned int cpu = cpu_current();
	struct model_core *core =
		memory_alloc(sizeof(*core), sizeof(uint64_t), machine.cpu[cpu].domain);

	*core = (struct model_core){ .family = family,
				     .impl = model_core_healthy,
				     .cpu = cpu,
				     .random = random_stream(family->name, cpu),
				     .latency = latency,
				     .jitter = jitter };
	if (!family->core) {
		family->core = model_alloc(core, machine.cpu_count * sizeof(void *));
		model_io_init(&family->io);
	}
	core->irq = model_irq_create(core);
	fault_assign(core);
	family->build(core);
	for_each_registered(extension, model_extensions)
		if (!extension->model || !strcmp(extension->model, family->name))
			extension->build(core);
	family->core[cpu] = core;
	return &family->io;
}

const char *model_describe(void)
{
	static char text[640];

	snprintf(text, sizeof(text), "latency=%u jitter=%u", (unsigned int)latency,
		 (unsigned int)jitter);
	shape_describe(text, sizeof(text));
	fault_describe(text, sizeof(text));
	if (strlen(text) == sizeof(text) - 1)
		fatal("shape= names more shapes than fit in the description of a model");
	return text;
}
