"""pmutest as a guest of real KVM, whose virtual PMU is backed by the emulated one."""
from harness import OUTSIDE, X86_KERNEL, boot, outside_qemu

SOUND = {"amd.count.instructions", "amd.control.select_aliases", "amd.sample.lvt_mask"}
# docs/known-faults.md describes these. A later Linux may have mended them.
FAULTY = {
    "amd.register.rdpmc_index": "index 0x40000001",
    "amd.sample.rewrite": "a nearer value written to PERF_CTR",
}


def test_kvm_counts_and_interrupts_and_shows_only_its_known_faults():
    outside_qemu("x86-reference/build")
    options = f"exit=poweroff watchdog=120 run={','.join([*SOUND, *FAULTY])}"
    report = boot([OUTSIDE / "x86-reference" / "run-kvm", "amd-core", X86_KERNEL,
                   "-append", options], timeout=600)
    assert report.comments("hypervisor") == ["KVMKVMKVM"], report
    assert report.passed >= SOUND, report.problems()
    for name, evidence in FAULTY.items():
        assert name in report.passed or evidence in report.failed[name]
    report.expect("FAIL" if report.failed else "PASS")
