/* The Intel model's IN_TX and IN_TXCP event select bits (TSX). Every transaction aborts. */
#include "drivers/model/x86_64/intel/layout.h"

#define CHECKPOINTED_COUNTER 2
#define STRUCTURED_FEATURES  CPUID(7, 0, 1)
#define STRUCTURED_RTM	     BIT(11)

struct transactions {
	struct model_unit unit;
	struct model_intel *intel;
	uint64_t inside; /* counters that gain one for each instruction of a transaction */
};

static struct transactions *transactions_of(struct model_unit *unit)
{
	return container_of(unit, struct transactions, unit);
}

static enum model_answer write_select(struct model_unit *unit, reg_t reg, uint64_t value)
{
	struct transactions *transactions = transactions_of(unit);
	struct model_intel *intel = transactions->intel;
	struct model_setting silent;
	enum model_answer answer;
	uint64_t n = reg - IA32_PERFEVTSEL0;
	bool inside;

	if (n >= MODEL_INTEL_GENERAL_LIMIT || !(intel->counters.general & BIT(n)))
		return MODEL_NOT_MINE;
	if ((value & SELECT_CHECKPOINTED) && n != CHECKPOINTED_COUNTER)
		return MODEL_PROTECTION;
	answer = model_ask_write(unit->below, reg, value);
	if (answer != MODEL_DONE)
		return answer;
	inside = value & SELECT_IN_TRANSACTION;
	transactions->inside &= ~BIT(n);
	if (inside && !(value & SELECT_CHECKPOINTED))
		transactions->inside |= BIT(n);
	if (inside) {
		silent = model_x86_setting(value, MODEL_NOTHING);
		model_counters_configure(&intel->counters, n, &silent);
	}
	return MODEL_DONE;
}

static void retire(struct model_unit *unit, const struct model_stream *stream,
		   uint64_t instructions)
{
	struct transactions *transactions = transactions_of(unit);

	if (stream->work && (stream->work->traits & WORK_TRANSACTION))
		for_each_bit(n, transactions->inside)
			model_counters_count(&transactions->intel->counters, n, stream->level,
					     instructions);
}

void model_intel_attach_transactions(struct model_intel *intel)
{
	static const struct model_unit_ops ops = { .write = write_select, .retire = retire };
	struct model_core *core = intel->unit.core;
	struct transactions *transactions;

	if (intel->version != 5 || intel->small_core)
		return;
	transactions = model_alloc(core, sizeof(*transactions));
	model_attach(core, &transactions->unit, &ops);
	transactions->intel = intel;
	intel->select_bits |= SELECT_IN_TRANSACTION | SELECT_CHECKPOINTED;
	model_x86_set_cpuid(intel->x86, STRUCTURED_FEATURES, STRUCTURED_RTM, 1);
}
