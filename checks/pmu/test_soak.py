"""A fault that shows once in a million samples needs a soak run."""
from harness import boot_x86

FAULT = "pmu=model fault=millionth_interrupt_lost"


def test_a_default_run_is_too_short():
    boot_x86(f"{FAULT} run=model.amd.sample.*").expect("MODEL-PASS")


def test_a_soak_run_catches_it_among_smis():
    # The stretch ends at the failure, however fast the host is.
    report = boot_x86(f"{FAULT} shape=intel_smi run=model.intel.soak.* soak=1 stretch=3000",
                      timeout=900)
    block = report.expect("FAIL").failed["model.intel.soak.sampling"]
    assert "after 999999 samples" in block and "stretch=3000" in block


def test_smis_neither_fail_nor_skip_a_soak():
    report = boot_x86("pmu=model shape=intel_smi run=model.intel.soak.* stretch=2")
    assert report.expect("MODEL-PASS").passed == {"model.intel.soak.sampling"}
