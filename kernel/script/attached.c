#include "kernel/script/attached.h"

#include <stdio.h>

#include "kernel/script/parse.h"
#include "lib/memory.h"
#include "lib/options.h"

static struct script script;

const char *script_load_attached(void)
{
	const struct attachment *text = attachment_find(ATTACHMENT_SCRIPT);
	const char *error;
	char option[48];

	if (!text)
		return NULL;
	script.step = memory_alloc(SCRIPT_STEP_LIMIT * sizeof(*script.step), 1, ANY_DOMAIN);
	error = script_parse(&script, text);
	if (error)
		return error;
	/* The star admits the PMU's model too. */
	snprintf(option, sizeof(option), "run=*%s.script.run", script.pmu->name);
	return options_parse(option);
}

const struct script *script_attached(void)
{
	return script.pmu ? &script : NULL;
}
