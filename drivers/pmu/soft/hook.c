#include "drivers/pmu/soft/hook.h"

#include "arch/cpu.h"

void soft_hook_install(struct soft_hook *hook, soft_hook_function *function)
{
	atomic_store(&hook->function, function);
}

void soft_hook_enter(struct soft_hook *hook, void *argument, const struct frame *frame)
{
	bool unmasked = irq_mask();
	soft_hook_function *function;

	/* In this order, either the remover sees us or we see the removal. */
	atomic_fetch_add(&hook->callers, 1);
	function = atomic_load(&hook->function);
	if (function)
		function(argument, frame);
	atomic_fetch_sub(&hook->callers, 1);
	irq_restore(unmasked);
}

void soft_hook_remove(struct soft_hook *hook)
{
	atomic_store(&hook->function, NULL);
	/* New calls end at soft_hook_call()'s test, so each CPU delays this by one call at most. */
	while (atomic_load(&hook->callers))
		cpu_relax();
}
