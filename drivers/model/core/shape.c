#include "drivers/model/core/shape.h"

#include <stdio.h>
#include <string.h>

#include "lib/fatal.h"
#include "lib/options.h"

#define CHOSEN_LIMIT 16

static const char *chosen[CHOSEN_LIMIT];
static unsigned int chosen_count;

bool model_entry_named(const char *entry, const char *name, size_t length)
{
	return length == strcspn(entry, ":") && !strncmp(entry, name, length);
}

bool shape_chosen(const char *shape)
{
	for (unsigned int i = 0; i < chosen_count; i++)
		if (chosen[i] == shape)
			return true;
	return false;
}

bool shape_chosen_alone(const char *shape, bool earlier)
{
	if (earlier && shape_chosen(shape))
		fatal("shape= names two designs for one model, and a CPU cannot be both");
	return shape_chosen(shape);
}

static const char *choose(const char *name, size_t length)
{
	for_each_registered(shape, model_shapes) {
		if (!model_entry_named(shape, name, length))
			continue;
		if (shape_chosen(shape))
			return NULL;
		if (chosen_count == CHOSEN_LIMIT)
			return "at most 16 shapes can be chosen";
		chosen[chosen_count++] = shape;
		return NULL;
	}
	return "no model has such a shape; the option list prints the shapes";
}

static const char *parse_shapes(const struct option *option, const char *value)
{
	(void)option;
	for (;;) {
		size_t length = strcspn(value, ",");
		const char *problem = choose(value, length);

		if (problem || !value[length])
			return problem;
		value += length + 1;
	}
}

OPTION(.name = "shape", .form = "NAME,...", .parse = parse_shapes,
       .help = "Choose healthy variants of the models, such as an older PMU version; by default none");

void shape_describe(char *text, size_t size)
{
	for (unsigned int i = 0; i < chosen_count; i++) {
		size_t used = strlen(text);

		snprintf(text + used, size - used, "%s%.*s",
			 i ? "," : " shape=", (int)strcspn(chosen[i], ":"), chosen[i]);
	}
}
