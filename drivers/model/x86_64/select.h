/*
 * The bits that the event selects of Intel, AMD and Knights Corner share. Intel SDM vol. 3B,
 * "Architectural Performance Monitoring Version 1".
 */
#pragma once

#include "drivers/model/counters/counters.h"

#define SELECT_EVENT	  BITS(7, 0)
#define SELECT_UNIT_MASK  BITS(15, 8)
#define SELECT_CODE	  (SELECT_EVENT | SELECT_UNIT_MASK)
#define SELECT_USER	  BIT(16)
#define SELECT_KERNEL	  BIT(17)
#define SELECT_EDGE	  BIT(18)
#define SELECT_INTERRUPT  BIT(20)
#define SELECT_ENABLE	  BIT(22)
#define SELECT_INVERT	  BIT(23)
#define SELECT_COUNT_MASK BITS(31, 24)

/* Turns these bits into a counter's setting. The caller decodes the event. */
struct model_setting model_x86_setting(uint64_t select, enum model_event event);
