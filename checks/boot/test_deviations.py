"""A miss that has no ground is a deviation, and only strict=on makes it a failure."""
from harness import boot_x86

DRILL = "pmu=model run=model.knc.count.alive drill=deviate"


def test_a_deviation_is_printed_with_its_values_and_leaves_the_verdict_alone():
    report = boot_x86(DRILL, cpus=2).expect("MODEL-PASS")
    assert report.comments("deviation") == [
        "kernel.runner.drill: CPUs that drill= makes deviate: expected 0, observed 1 (CPU 1)"]


def test_strict_makes_it_a_failure():
    report = boot_x86(f"{DRILL} strict=on", cpus=2).expect("FAIL")
    assert 'ground: "none: a deviation' in report.failed["kernel.runner.drill"]
    assert not report.comments("deviation")
