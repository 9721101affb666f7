/* The verdict of a whole run. */
#pragma once

enum verdict { VERDICT_ERROR, VERDICT_FAIL, VERDICT_NO_PMU, VERDICT_PASS, VERDICT_MODEL_PASS };

/* Call it after the last pass. `cause` is set for ERROR and NO-PMU, and to NULL otherwise. */
enum verdict verdict_decide(const char **cause);
/* The same, as it would be if xfail= named every test. */
enum verdict verdict_if_expected(const char **cause);
