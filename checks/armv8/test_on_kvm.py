"""As a guest of real KVM, on an emulated host. It is slow, so only some tests run."""
import pytest

from machines import ARM_KERNEL, OUTSIDE, boot, outside_qemu

PASSING = ["count.instructions", "count.user_filter", "swinc.overflow", "route.named_line",
           "line.interrupt", "line.follows_pmcr"]
FAILING = ["count.user_after_write", "cycles.divider", "swinc.filter"]


@pytest.mark.parametrize("linux, also_passing", [
    ("5.10", []), ("6.1", []), ("6.12", ["chain.one_half", "chain.mid_count"])])
def test_the_documented_faults_are_found(linux, also_passing):
    outside_qemu("get-qemu", "10.0")
    passing = {f"armv8.{name}" for name in PASSING + also_passing}
    failing = {f"armv8.{name}" for name in FAILING}
    report = boot([OUTSIDE / "kvm-arm64", "-k", linux, "-t", 600, ARM_KERNEL, "exit=poweroff",
                   "run=" + ",".join(sorted(passing | failing))], timeout=900).expect("FAIL")
    assert report.comments("hypervisor") != ["none"]
    assert (report.passed, set(report.failed)) == (passing, failing), report.problems()
