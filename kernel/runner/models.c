#include "kernel/runner/models.h"

#include <strings.h>

#include "drivers/model/core/fault.h"
#include "lib/list.h"
#include "lib/options.h"
#include "lib/random.h"

/* checks/boot/test_verdicts.py compares this list with the options in drivers/model/. */
#define MODEL_OPTIONS "fault=,shape=,latency=,jitter=,sweep=,model-seed="

static uint64_t seed;
static bool seed_is_fixed;

static const char *parse_seed(const struct option *option, const char *value)
{
	seed_is_fixed = true;
	return option_number(option, value);
}

OPTION(.name = "model-seed", .form = "N", .parse = parse_seed, .store = &seed,
       .help = "Seed of the models' random choices, such as the CPU and the counter that have the "
	       "fault. It does not change from pass to pass. Default: the value of seed=");

struct pmu_io *models_create(const struct model *model)
{
	uint64_t tests_seed = random_seed;
	struct pmu_io *io;

	if (!seed_is_fixed)
		seed = random_seed;
	seed_is_fixed = true;
	/* A model seeds all of its random streams while it is created. */
	random_seed = seed;
	io = model->create();
	random_seed = tests_seed;
	return io;
}

uint64_t models_seed(void)
{
	return seed;
}

void models_set_active(bool active)
{
	model_set_active(active);
}

bool models_own_option(const char *word, size_t length)
{
	for_each_entry(start, start_length, MODEL_OPTIONS)
		if (length >= start_length && !strncasecmp(word, start, start_length))
			return true;
	return false;
}
