/* Healthy variants of a model, which shape=NAME,... chooses. */
#pragma once

#include "lib/bits.h"
#include "lib/registry.h"

/* An entry is the text "NAME: SENTENCE", and its address stands for the shape. */
DECLARE_REGISTRY(model_shapes, char);

/* Begin the name with the model's. */
#define MODEL_SHAPE(name, sentence)                     \
	static const char name[] = #name ": " sentence; \
	REGISTER(model_shapes, name)

bool shape_chosen(const char *shape);
/* The same, for one of several that exclude each other. `earlier`: one of those was chosen. */
bool shape_chosen_alone(const char *shape, bool earlier);

/* For the framework: appends a clause that names the chosen shapes. */
void shape_describe(char *text, size_t size);
/* Whether a fault's or a shape's entry has the name that is the first `length` characters. */
bool model_entry_named(const char *entry, const char *name, size_t length);
