#include "drivers/model/x86_64/select.h"

struct model_setting model_x86_setting(uint64_t select, enum model_event event)
{
	return (struct model_setting){
		.event = event,
		.levels = (select & SELECT_USER ? BIT(LEVEL_USER) : 0) |
			  (select & SELECT_KERNEL ? BIT(LEVEL_KERNEL) : 0),
		.enabled = select & SELECT_ENABLE,
		.interrupts = select & SELECT_INTERRUPT,
		.threshold = (uint8_t)field_get(SELECT_COUNT_MASK, select),
		.invert = select & SELECT_INVERT,
		.edge = select & SELECT_EDGE,
	};
}
