/* The debug registers serve a debugger or the PMU, never both. */
#include <string.h>

#include "kernel/perfmon/internal.h"

static bool change_user(struct context_task *task, unsigned int from, unsigned int to)
{
	return atomic_compare_exchange_strong(&task->debug_user, &from, to);
}

enum context_error context_take_debug(struct context_cpu *cpu, struct context *context)
{
	if (context->uses_debug)
		return CONTEXT_OK;
	if (!context->task && !context->cpu)
		return CONTEXT_INVALID;
	if (context->task ? !change_user(context->task, DEBUG_FREE, DEBUG_FOR_CONTEXT)
			  : !session_reserve(context->sessions, SESSION_CPU_WIDE_DEBUG))
		return CONTEXT_BUSY;
	context->uses_debug = true;
	memset(context->debug, 0, sizeof(context->debug));
	if (cpu->owner == context)
		context_load_debug(cpu);
	return CONTEXT_OK;
}

void context_drop_debug(struct context *context)
{
	if (!context->uses_debug)
		return;
	context->uses_debug = false;
	if (context->task)
		atomic_store(&context->task->debug_user, DEBUG_FREE);
	else
		session_release(context->sessions, SESSION_CPU_WIDE_DEBUG);
}

enum context_error context_debugger_claim(struct context_task *task)
{
	struct context_cpu *cpu = context_this_cpu();

	if (!cpu->offered->debug_count)
		return CONTEXT_OK;
	if (!session_reserve(cpu->sessions, SESSION_DEBUGGER))
		return CONTEXT_BUSY;
	if (change_user(task, DEBUG_FREE, DEBUG_FOR_DEBUGGER))
		return CONTEXT_OK;
	session_release(cpu->sessions, SESSION_DEBUGGER);
	return atomic_load(&task->debug_user) == DEBUG_FOR_DEBUGGER ? CONTEXT_OK : CONTEXT_BUSY;
}

enum context_error context_debugger_release(struct context_task *task)
{
	struct context_cpu *cpu = context_this_cpu();

	if (!cpu->offered->debug_count)
		return CONTEXT_OK;
	if (!change_user(task, DEBUG_FOR_DEBUGGER, DEBUG_FREE))
		return CONTEXT_INVALID;
	session_release(cpu->sessions, SESSION_DEBUGGER);
	return CONTEXT_OK;
}
