#include "kernel/steps/fold.h"

#include <string.h>

#define PART_LIMIT 24 /* steps */
/* With fewer lines saved, the plain steps read better. */
#define LEAST_SAVING 3

static bool is_same_access(const struct script_step *first, const struct script_step *second)
{
	const struct script_access *one = &first->access, *other = &second->access;

	return one->reg == other->reg && one->traps == other->traps && !one->name && !other->name &&
	       (first->action == SCRIPT_READ || one->value == other->value) &&
	       one->arguments.first_points == other->arguments.first_points &&
	       !memcmp(one->arguments.value, other->arguments.value, sizeof(one->arguments.value));
}

static bool is_same_run(const struct script_step *first, const struct script_step *second)
{
	const struct gate *one = &first->run.gate, *other = &second->run.gate;

	return first->run.job.work == second->run.job.work &&
	       first->run.job.loops == second->run.job.loops &&
	       first->run.job.level == second->run.job.level && one->open_reg == other->open_reg &&
	       one->open == other->open && one->shut_reg == other->shut_reg &&
	       one->shut == other->shut;
}

static bool is_same(const struct script_step *first, const struct script_step *second)
{
	if (first->action != second->action)
		return false;
	if (script_is_access(first))
		return is_same_access(first, second);
	return first->action == SCRIPT_RUN
		       ? is_same_run(first, second)
		       : first->action == SCRIPT_SLEEP || first->action == SCRIPT_MASK ||
				 first->action == SCRIPT_UNMASK;
}

static unsigned int times_in_a_row(const struct script_step *part, unsigned int size,
				   const struct script_step *end)
{
	unsigned int matched = 0;

	while (part + size + matched < end && is_same(part + matched, part + size + matched))
		matched++;
	return 1 + matched / size;
}

unsigned int fold_steps(const struct script *script, struct script_step *into)
{
	const struct script_step *last = &script->step[script->length - 1];
	struct script_step *next = into;

	for (const struct script_step *step = script->step; step < last;) {
		unsigned int size = 1, times = 1, most_left_out = LEAST_SAVING + 1;

		for (unsigned int tried = 1; tried <= PART_LIMIT && step + tried < last; tried++) {
			unsigned int found = times_in_a_row(step, tried, last);

			if ((found - 1) * tried <= most_left_out)
				continue;
			most_left_out = (found - 1) * tried;
			size = tried;
			times = found;
		}
		if (times > 1)
			*next++ = (struct script_step){ SCRIPT_REPEAT, .number = times };
		memcpy(next, step, size * sizeof(*step));
		next += size;
		if (times > 1)
			*next++ = (struct script_step){ .action = SCRIPT_END };
		step += (size_t)size * times;
	}
	*next++ = *last;
	return (unsigned int)(next - into);
}
