/* For tests that choose when an NMI comes. */
#pragma once

#include "drivers/model/core/core.h"
#include "kernel/runner/test.h"

/* Sends this CPU an NMI that no PMU has caused, and waits for it. */
void send_foreign_nmi(struct test_case *tc);
/* On a model: its core, with no jitter. The test may set the latency; both come back afterwards. */
struct model_core *borrow_latency(struct test_case *tc);
