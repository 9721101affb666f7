/* Building a core, and putting questions to its units. */
#include "drivers/model/core/core.h"

#include <stdio.h>
#include <string.h>

#include "arch/cpu.h"
#include "drivers/model/core/fault.h"
#include "drivers/model/core/irq.h"
#include "drivers/model/core/shape.h"
#include "lib/memory.h"
#include "lib/options.h"

#define DELAY_LIMIT 1000000

static uint64_t latency = 8, jitter;

OPTION(.name = "latency", .form = "N", .parse = option_number, .store = &latency,
       .most = DELAY_LIMIT,
       .help = "Instructions from a model's overflow to its interrupt; by default 8");
OPTION(.name = "jitter", .form = "N", .parse = option_number, .store = &jitter, .most = DELAY_LIMIT,
       .help = "Up to this many more, drawn for each interrupt of a model; by default 0");

void *model_alloc(struct model_core *core, size_t size)
{
	return memory_alloc(size, sizeof(uint64_t), machine.cpu[core->cpu].domain);
}

struct pmu_io *model_create(struct model_family *family)
{
	unsigned int cpu = cpu_current();
	struct model_core *core =
		memory_alloc(sizeof(*core), sizeof(uint64_t), machine.cpu[cpu].domain);

	*core = (struct model_core){ .family = family,
				     .cpu = cpu,
				     .random = random_stream(family->name, cpu),
				     .latency = latency,
				     .jitter = jitter };
	if (!family->core) {
		family->core = model_alloc(core, machine.cpu_count * sizeof(void *));
		model_seam_init(&family->io);
	}
	core->host = model_host_create(core);
	fault_assign(core);
	family->build(core);
	for_each_registered(extension, model_extensions)
		if (!strcmp(extension->model, family->name))
			extension->build(core);
	family->core[cpu] = core;
	return &family->io;
}

const char *model_describe(void)
{
	static char text[400];

	snprintf(text, sizeof(text), "latency=%u jitter=%u", (unsigned int)latency,
		 (unsigned int)jitter);
	shape_describe(text, sizeof(text));
	fault_describe(text, sizeof(text));
	return text;
}

struct model_core *model_core_of(struct pmu_io *io)
{
	if (!model_is_seam(io))
		return NULL;
	return container_of(io, struct model_family, io)->core[cpu_current()];
}

void model_attach(struct model_core *core, struct model_unit *unit,
		  const struct model_unit_ops *ops)
{
	*unit = (struct model_unit){ .ops = ops, .core = core, .below = core->top };
	core->top = unit;
}

struct model_unit *model_find_unit(struct model_core *core, const struct model_unit_ops *ops)
{
	struct model_unit *unit = core->top;

	while (unit && unit->ops != ops)
		unit = unit->below;
	return unit;
}

enum model_answer model_ask_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	enum model_answer answer = MODEL_NOT_MINE;

	*value = 0;
	for (; unit && answer == MODEL_NOT_MINE; unit = unit->below)
		if (unit->ops->read)
			answer = unit->ops->read(unit, reg, value);
	if (answer != MODEL_DONE)
		*value = 0;
	return answer == MODEL_NOT_MINE ? MODEL_UNDEFINED : answer;
}

enum model_answer model_ask_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	enum model_answer answer = MODEL_NOT_MINE;

	for (; unit && answer == MODEL_NOT_MINE; unit = unit->below)
		if (unit->ops->write)
			answer = unit->ops->write(unit, reg, value);
	return answer == MODEL_NOT_MINE ? MODEL_UNDEFINED : answer;
}
