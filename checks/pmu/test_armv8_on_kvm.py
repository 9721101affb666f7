"""As a guest of real KVM, on an emulated host. It is slow, so only some tests run."""
import pytest

from harness import ARM_KERNEL, MACHINES, boot

PASSING = ["count.instructions", "count.user_filter", "swinc.overflow", "route.named_line"]
FAILING = ["count.user_after_write", "cycles.divider", "swinc.filter"]


@pytest.mark.hypervisor
@pytest.mark.parametrize("linux, also_passing, also_failing", [
    ("5.10", [], ["line.level"]),
    ("6.1", ["line.level", "line.interrupt"], []),
    ("6.12", ["line.level", "line.interrupt", "chain.one_half"], []),
])
def test_the_documented_faults_are_found(linux, also_passing, also_failing):
    passing = {f"armv8.{name}" for name in PASSING + also_passing}
    failing = {f"armv8.{name}" for name in FAILING + also_failing}
    report = boot([MACHINES / "kvm-arm64", "-k", linux, "-t", 600, ARM_KERNEL, "exit=poweroff",
                   "run=" + ",".join(sorted(passing | failing))], timeout=1800).expect("FAIL")
    assert (report.passed, set(report.failed)) == (passing, failing), report.problems()
