/* The Intel model's select bits for transactions. Every transaction aborts. */
#include "drivers/model/x86_64/intel/layout.h"

#define SELECT_IN_TRANSACTION BIT(32)
#define SELECT_CHECKPOINTED   BIT(33)
#define CHECKPOINTED_COUNTER  2
#define STRUCTURED_FEATURES   CPUID(7, 0, 1)
#define STRUCTURED_RTM	      BIT(11)

MODEL_FAULT(transaction_bit_ignored, "D7", "model.intel.count.transactions",
	    "One counter ignores its in-transaction bit");
MODEL_FAULT(checkpoint_drops_events, "D7", "model.intel.count.transactions",
	    "A checkpointed counter that has a period counts nothing");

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
	bool inside, dropped;

	if (n >= MODEL_INTEL_GENERAL_LIMIT || !(intel->bank.general & BIT(n)))
		return MODEL_NOT_MINE;
	if ((value & SELECT_CHECKPOINTED) && n != CHECKPOINTED_COUNTER)
		return MODEL_PROTECTION;
	answer = model_ask_write(unit->below, reg, value);
	if (answer != MODEL_DONE)
		return answer;
	inside = (value & SELECT_IN_TRANSACTION) &&
		 !fault_strikes(&intel->bank, n, transaction_bit_ignored);
	dropped = has_fault(intel, checkpoint_drops_events) && (value & SELECT_CHECKPOINTED) &&
		  (value & SELECT_INTERRUPT);
	transactions->inside &= ~BIT(n);
	if (inside && !(value & SELECT_CHECKPOINTED))
		transactions->inside |= BIT(n);
	if (inside || dropped) {
		silent = model_x86_setting(value, MODEL_NOTHING);
		model_bank_configure(&intel->bank, n, &silent);
	}
	return MODEL_DONE;
}

static void retire(struct model_unit *unit, const struct model_stretch *stretch,
		   uint64_t instructions)
{
	struct transactions *transactions = transactions_of(unit);

	if (stretch->work && (stretch->work->traits & WORK_TRANSACTION))
		for_each_bit(n, transactions->inside)
			model_bank_count(&transactions->intel->bank, n, stretch->level,
					 instructions);
}

static void build(struct model_core *core)
{
	static const struct model_unit_ops ops = { .write = write_select, .retire = retire };
	struct model_intel *intel = model_intel_of(core);
	struct transactions *transactions;

	if (intel->version != 5 || intel->small_core)
		return;
	transactions = model_alloc(core, sizeof(*transactions));
	model_attach(core, &transactions->unit, &ops);
	transactions->intel = intel;
	intel->select_bits |= SELECT_IN_TRANSACTION | SELECT_CHECKPOINTED;
	model_x86_set_cpuid(intel->x86, STRUCTURED_FEATURES, STRUCTURED_RTM, 1);
}

MODEL_EXTENSION(intel, build);
