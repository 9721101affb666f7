/* Helpers for tests that choose when an NMI arrives. */
#pragma once

#include "drivers/model/core/core.h"
#include "kernel/runner/test.h"

/* Sends this CPU an NMI that no PMU has caused, and waits for it. */
void nmi_send_to_self(struct test_case *tc);
/*
 * Only on a model. Returns its core, with the interrupt jitter set to 0. The test may change the
 * latency. Both settings are restored when the case ends.
 */
struct model_core *nmi_control_latency(struct test_case *tc);
