"""model.armv8 passes in each of its shapes, and what a shape lacks is skipped."""
import pytest

from harness import boot_arm, boot_x86

OPTIONS = "pmu=model run=model.armv8.*"


def test_every_test_of_pmuv3_runs_on_the_default_shape():
    report = boot_arm(OPTIONS, cpus=2, icount=False).expect("MODEL-PASS")
    assert not report.skipped


@pytest.mark.parametrize("shape, cpus, shown, skipped", [
    ("el1", 1, "freeze=1 interrupt=1", "el2.enable"),
    ("v3", 1, "version=3 counters=6 width=32", "freeze.on_overflow"),
    ("cycles_only", 1, "revision=7 width=64", "swinc.exact"),
    ("one_counter", 1, "counters=1 ", "chain.carry"),
    ("31_counters", 1, "counters=31 ", "access.missing_counter"),
    ("big_little", 2, "cpus=1 version=3 counters=4 width=32", None),
    ("held", 1, "counters=6", "pmcr.reset_bits"),
    ("spis", 2, "cpus=0-1", None),
    ("shared_spi", 2, "cpus=0-1", "sample.interrupt"),
    ("no_line", 1, "counters=6", "sample.interrupt"),
])
def test_shape(shape, cpus, shown, skipped):
    report = boot_x86(f"{OPTIONS} shape=armv8_{shape}", cpus=cpus).expect("MODEL-PASS")
    assert any(shown in line for line in report.comments("pmu"))
    assert not skipped or f"model.armv8.{skipped}" in report.skipped
