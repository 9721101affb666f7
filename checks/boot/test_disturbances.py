"""What a real machine does behind a test's back."""
import json
import socket

from boot.media import PC, Machine
from harness import X86_KERNEL, boot_x86

COUNTING = "pmu=model run=model.intel.count.*"


def test_smis_are_seen_and_fail_nothing():
    report = boot_x86(f"{COUNTING} shape=intel_smi").expect("MODEL-PASS")
    assert any("SMIs seen" in fact for fact in report.comments("fact"))


def test_counters_that_firmware_holds_are_named():
    report = boot_x86(f"{COUNTING} shape=intel_firmware").expect("MODEL-PASS")
    assert "counters 0,33" in report.comments("held")[0]


def test_hybrid_cores_are_told_apart():
    report = boot_x86(f"{COUNTING} shape=intel_hybrid", cpus=2).expect("MODEL-PASS")
    assert [pmu.split()[1] for pmu in report.comments("pmu") if "intel" in pmu] == [
        "cpus=0", "cpus=1"]


def run_with_an_nmi(qmp, passes):
    with Machine(*PC, "-qmp", f"unix:{qmp},server=on,wait=off", "-kernel", X86_KERNEL,
                 "-append", f"run=kernel.* repeat={passes}") as machine, \
            socket.socket(socket.AF_UNIX) as monitor:
        machine.until(rb"\nok 1 ")
        monitor.connect(str(qmp))
        for command in "qmp_capabilities", "inject-nmi":
            monitor.sendall(json.dumps({"execute": command}).encode())
        return machine.report()


def test_an_nmi_from_the_board_is_counted_and_fails_nothing(tmp_path):
    # On a busy host a short run may end before the NMI comes.
    for passes in 10, 100, 1000:
        report = run_with_an_nmi(tmp_path / f"qmp{passes}", passes)
        assert report.verdict == "MODEL-PASS", report.problems()
        if "NMIs:" in report.text:
            break
    assert "NMIs: 0 claimed, 0 late, 1 unknown" in report.text
