"""pmutest as a guest of real KVM, whose virtual PMU is backed by the emulated one."""
import pytest

from harness import MACHINES, X86_KERNEL, boot

PASSING = {"amd.count.instructions", "amd.control.select_aliases", "amd.sample.lvt_mask"}
# docs/reference/known-faults.md describes these. A later Linux may have fixed them.
FAULTY = {
    "amd.register.rdpmc_index": "index 0x40000001",
    "amd.sample.rewrite": "a nearer value written to PERF_CTR",
}


@pytest.mark.hypervisor
def test_kvm_counts_and_interrupts_and_shows_only_its_known_faults():
    options = f"exit=poweroff watchdog=120 run={','.join([*PASSING, *FAULTY])}"
    report = boot([MACHINES / "kvm-amd", "-k", "6.1", X86_KERNEL, options], timeout=1800)
    assert report.comments("hypervisor") == ["KVMKVMKVM"], report
    assert report.passed >= PASSING, report.problems()
    for name, evidence in FAULTY.items():
        assert name in report.passed or evidence in report.failed[name]
    report.expect("FAIL" if report.failed else "PASS")
