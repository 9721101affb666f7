"""A counter that an earlier test has ruled out does not fail the tests of the other counters."""
from harness import boot_x86

SNAPSHOT_TESTS = {f"model.intel.{name}" for name in [
    "register.independent", "state.untouched", "state.idle"]}


def test_register_snapshots_leave_out_a_counter_that_traps():
    tests = ",".join(sorted(SNAPSHOT_TESTS | {"model.intel.count.holds_value"}))
    report = boot_x86(f"pmu=model run={tests} fault=intel_last_counter_absent").expect("FAIL")
    assert "model.intel.count.holds_value" in report.failed
    assert SNAPSHOT_TESTS <= report.passed
