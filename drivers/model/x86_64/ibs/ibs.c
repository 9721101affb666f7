/* The IBS model's registers and shapes. It is built on top of the AMD model. */
#include "drivers/model/x86_64/ibs/ibs.h"

#include "drivers/model/core/shape.h"
#include "drivers/model/x86_64/amd/amd.h"
#include "drivers/model/x86_64/ibs/engine.h"

#define FEATURES	   CPUID_ECX(0x80000001)
#define FEATURES_IBS	   BIT(10)
#define CAPABILITIES	   CPUID_EAX(0x8000001b)
#define FIRST_CAPABILITIES BITS(2, 0)

#define MAXIMUM_LOW   BITS(15, 0)
#define FETCH_COUNT   BITS(31, 16)
#define FETCH_ENABLE  BIT(48)
#define FETCH_VALID   BIT(49)
#define FETCH_RANDOM  BIT(57)
#define FETCH_L3_ONLY BIT(59)
#define OP_L3_ONLY    BIT(16)
#define OP_ENABLE     BIT(17)
#define OP_VALID      BIT(18)
#define OP_COUNT_OPS  BIT(19)
#define OP_MAX_HIGH   BITS(26, 20)
#define OP_COUNT      BITS(58, 32)

#define NODE_ID		 PCI_CONFIG(0x18, 3, 0)
#define NODE_IBS_CONTROL PCI_CONFIG(0x18, 3, 0x1cc)

MODEL_SHAPE(ibs_erratum_420,
	    "IBS of family 10h: a stop needs two writes, and no LVT offset is set");
MODEL_SHAPE(ibs_erratum_718, "IBS of family 15h: three bits of IBS_OP_DATA3 never clear");
MODEL_SHAPE(
	ibs_erratum_fetch_count,
	"IBS of family 17h: the fetch count is reset only when the enable bit goes from 0 to 1");
MODEL_SHAPE(ibs_erratum_1197, "IBS of Zen 3: a fetch sample after idling has address 0");
MODEL_SHAPE(ibs_first,
	    "The first version of IBS: fetch and op sampling, and no capability flags in CPUID");
/* InstLatx64's CPUID dumps of Vermeer and Rembrandt. */
MODEL_SHAPE(ibs_op_only, "IBS of some Zen 3 parts: CPUID lists the op unit and no fetch unit");

static const struct {
	const char *shape;
	uint8_t family, model;
} signatures[] = {
	{ ibs_erratum_420, 0x10, 0x04 },
	{ ibs_erratum_718, 0x15, 0x02 },
	{ ibs_erratum_fetch_count, 0x17, 0x31 },
	{ ibs_erratum_1197, 0x19, 0x01 },
};

static struct model_ibs *ibs_of(struct model_unit *unit)
{
	return container_of(unit, struct model_ibs, unit);
}

static struct ibs_control read_control(struct ibs_engine *engine)
{
	return engine->ops->read(engine);
}

static void write_control(struct ibs_engine *engine, struct ibs_control written)
{
	engine->ops->write(engine, written);
}

static uint64_t read_fetch_control(struct model_ibs *ibs)
{
	struct ibs_control control = read_control(&ibs->engine[ENGINE_FETCH]);

	return ibs->data[FETCH_CONTROL] | field_put(MAXIMUM_LOW, control.maximum / 16) |
	       field_put(FETCH_COUNT, control.count / 16) |
	       field_put(FETCH_ENABLE, control.enabled) | field_put(FETCH_VALID, control.valid) |
	       field_put(FETCH_RANDOM, control.mode) |
	       field_put(FETCH_L3_ONLY, control.l3_misses_only);
}

static void write_fetch_control(struct model_ibs *ibs, uint64_t value)
{
	write_control(&ibs->engine[ENGINE_FETCH],
		      (struct ibs_control){
			      .enabled = value & FETCH_ENABLE,
			      .valid = value & FETCH_VALID,
			      .mode = value & FETCH_RANDOM,
			      .l3_misses_only = (value & FETCH_L3_ONLY) &&
						(ibs->capabilities & HAS_L3_FILTER),
			      .maximum = field_get(MAXIMUM_LOW, value) * 16,
			      .count = field_get(FETCH_COUNT, value) * 16,
		      });
	if (!(value & FETCH_VALID))
		ibs->data[FETCH_CONTROL] = 0;
}

static uint64_t read_op_control(struct model_ibs *ibs)
{
	struct ibs_control control = read_control(&ibs->engine[ENGINE_OP]);

	return field_put(MAXIMUM_LOW, control.maximum / 16) | (control.maximum & OP_MAX_HIGH) |
	       field_put(OP_COUNT, ibs->capabilities & HAS_OP_COUNT ? control.count : 0) |
	       field_put(OP_ENABLE, control.enabled) | field_put(OP_VALID, control.valid) |
	       field_put(OP_COUNT_OPS, control.mode) |
	       field_put(OP_L3_ONLY, control.l3_misses_only);
}

static void write_op_control(struct model_ibs *ibs, uint64_t value)
{
	if (!(ibs->capabilities & HAS_OP_COUNT))
		value &= ~OP_COUNT;
	if (!(ibs->capabilities & HAS_COUNT_CONTROL))
		value &= ~OP_COUNT_OPS;
	if (!(ibs->capabilities & HAS_LONG_COUNT))
		value &= ~OP_MAX_HIGH;
	if (!(ibs->capabilities & HAS_L3_FILTER))
		value &= ~OP_L3_ONLY;
	write_control(&ibs->engine[ENGINE_OP],
		      (struct ibs_control){
			      .enabled = value & OP_ENABLE,
			      .valid = value & OP_VALID,
			      .mode = value & OP_COUNT_OPS,
			      .l3_misses_only = value & OP_L3_ONLY,
			      .maximum = field_get(MAXIMUM_LOW, value) * 16 | (value & OP_MAX_HIGH),
			      .count = field_get(OP_COUNT, value),
		      });
}

static bool has_msr(const struct model_ibs *ibs, reg_t reg)
{
	static const uint32_t needs[IBS_REGISTERS] = { [BRANCH_TARGET] = HAS_BRANCH_TARGET,
						       [FETCH_EXTENDED] = HAS_FETCH_EXTENDED,
						       [OP_DATA4] = HAS_OP_DATA4 };
	uint64_t n = reg - FIRST_MSR;

	return n < IBS_REGISTERS && !(needs[n] & ~ibs->capabilities) &&
	       model_x86_allows(ibs->x86, reg);
}

static enum model_answer ibs_read(struct model_unit *unit, reg_t reg, uint64_t *value)
{
	struct model_ibs *ibs = ibs_of(unit);

	if (field_get(REG_SPACE, reg) == SPACE_PCI)
		*value = reg == NODE_ID && ibs->x86->family == 0x10 ? 0x12031022 : UINT32_MAX;
	else if (!has_msr(ibs, reg))
		return MODEL_NOT_MINE;
	else if (reg == FIRST_MSR + FETCH_CONTROL)
		*value = read_fetch_control(ibs);
	else if (reg == FIRST_MSR + OP_CONTROL)
		*value = read_op_control(ibs);
	else
		*value = ibs->data[reg - FIRST_MSR];
	return MODEL_DONE;
}

/* Each CPU is a node of its own. Writes to the data registers are dropped. */
static enum model_answer ibs_write(struct model_unit *unit, reg_t reg, uint64_t value)
{
	struct model_ibs *ibs = ibs_of(unit);

	if (reg == NODE_IBS_CONTROL && ibs->x86->family == 0x10)
		ibs->data[LVT_CONTROL] = value & (OFFSET | OFFSET_VALID);
	else if (!has_msr(ibs, reg))
		return MODEL_NOT_MINE;
	else if (reg == FIRST_MSR + FETCH_CONTROL)
		write_fetch_control(ibs, value);
	else if (reg == FIRST_MSR + OP_CONTROL)
		write_op_control(ibs, value);
	return MODEL_DONE;
}

static uint64_t ibs_max_step(struct model_unit *unit, const struct model_stream *stream,
			     uint64_t limit)
{
	for (unsigned int n = 0; n < ENGINES; n++)
		limit = model_ibs_max_step(&ibs_of(unit)->engine[n], stream, limit);
	return limit;
}

static void ibs_retire(struct model_unit *unit, const struct model_stream *stream,
		       uint64_t instructions)
{
	for (unsigned int n = 0; n < ENGINES; n++)
		model_ibs_retire(&ibs_of(unit)->engine[n], stream, instructions);
}

static void ibs_halt(struct model_unit *unit)
{
	for (unsigned int n = 0; n < ENGINES; n++)
		ibs_of(unit)->engine[n].has_idled = ibs_of(unit)->engine[n].control.enabled;
}

static const struct model_unit_ops ibs_ops = {
	.read = ibs_read,
	.write = ibs_write,
	.max_step = ibs_max_step,
	.retire = ibs_retire,
	.halt = ibs_halt,
};

static struct ibs_engine *engine_of(struct model_core *core, unsigned int n)
{
	return &ibs_of(model_find_unit(core, &ibs_ops))->engine[n];
}

bool model_ibs_sample(struct model_core *core, unsigned int n)
{
	return model_ibs_force_sample(engine_of(core, n));
}

uint64_t model_ibs_samples(struct model_core *core, unsigned int n)
{
	return engine_of(core, n)->samples;
}

/* The errata follow from the CPU family, which an IBS shape or an AMD shape may have chosen. */
static void identify(struct model_ibs *ibs)
{
	for (size_t i = 0; i < ARRAY_SIZE(signatures); i++)
		if (shape_chosen(signatures[i].shape))
			model_x86_set_signature(ibs->x86, signatures[i].family, signatures[i].model,
						0);
	if (shape_chosen(ibs_first))
		ibs->capabilities = 0;
	else if (ibs->x86->family == 0x10)
		ibs->capabilities = FIRST_CAPABILITIES | HAS_OP_COUNT | HAS_COUNT_CONTROL;
	else
		ibs->capabilities = ibs->x86->family == 0x19 && ibs->x86->model >= 0x10
					    ? BITS(11, 0)
					    : BITS(9, 0);
	if (shape_chosen(ibs_op_only))
		ibs->capabilities &= ~HAS_FETCH;
}

static void build(struct model_core *core)
{
	struct model_ibs *ibs = model_alloc(core, sizeof(*ibs));

	ibs->x86 = model_amd_build(core);
	model_attach(core, &ibs->unit, &ibs_ops);
	for (unsigned int n = 0; n < ENGINES; n++)
		ibs->engine[n] =
			(struct ibs_engine){ .ibs = ibs, .n = n, .ops = &model_ibs_healthy };
	identify(ibs);
	model_x86_set_cpuid(ibs->x86, FEATURES, FEATURES_IBS, 1);
	model_x86_set_cpuid(ibs->x86, CAPABILITIES, UINT32_MAX, ibs->capabilities);
	if (ibs->x86->family != 0x10)
		ibs->data[LVT_CONTROL] = OFFSET_VALID;
	model_ibs_add_faults(ibs);
}

MODEL(ibs, build, MODEL_X86_SPACES | BIT(SPACE_PCI));
