/* Healthy variants of a model, which shape=NAME,... chooses. */
#pragma once

#include "lib/bits.h"
#include "lib/registry.h"

/* An entry is the text "NAME: SENTENCE", and its address identifies the shape. */
DECLARE_REGISTRY(model_shapes, char);

/* Begin the name with the model's. */
#define MODEL_SHAPE(name, sentence)                     \
	static const char name[] = #name ": " sentence; \
	REGISTER(model_shapes, name)

bool shape_chosen(const char *shape);
/* The same, for shapes that exclude each other. It is fatal if `earlier` says that another is on.
 */
bool shape_chosen_alone(const char *shape, bool earlier);

/* For core.c: appends a clause that names the chosen shapes. */
void shape_describe(char *text, size_t size);
/* Whether a fault's or a shape's entry is named by the first `length` characters of `name`. */
bool model_entry_named(const char *entry, const char *name, size_t length);
