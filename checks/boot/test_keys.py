"""The keys after the verdict, from the serial line."""
import subprocess

import pytest

from boot.media import FIRMWARE, SHORT, Machine, Stick
from harness import ARM_KERNEL, ICOUNT, QUIET, X86_KERNEL

KERNELS = {
    "x86": [*FIRMWARE["seabios"], "-kernel", X86_KERNEL],
    "arm": ["qemu-system-aarch64", *QUIET, *ICOUNT, "-M", "virt", "-cpu", "max",
            "-kernel", ARM_KERNEL],
}


@pytest.mark.parametrize("kernel, options", [
    ("x86", f"pmu=model {SHORT},model.ibs.race.stop_window,model.amd.count.alive "
            "drill=fail repeat=2"),
    ("arm", "run=armv8.count.alive,armv8.sample.interrupt,armv8.isolate.counts"),
])
def test_another_run_gives_the_same_report(kernel, options):
    with Machine(*KERNELS[kernel], "-smp", 2, "-append", options) as machine:
        first = machine.report().expect("FAIL")
        second = machine.type("r\r").report().expect("FAIL")
        machine.type("o").expect_stop()
    assert second.results == first.results
    for key in "seed", "cpus", "pmu", "totals", "use", "summary":
        assert second.comments(key) == first.comments(key)


def test_another_run_does_not_forget_a_lost_cpu():
    with Machine(*KERNELS["x86"], "-smp", 3,
                 "-append", "run=kernel.topology.started drill=freeze watchdog=1") as machine:
        assert "kernel.topology.started" in machine.report().passed
        assert "an earlier run lost it" in machine.type("r").report().text


def test_an_echo_is_no_key_and_b_reboots():
    with Machine(*KERNELS["x86"], "-append", SHORT) as machine:
        machine.report()
        with pytest.raises(subprocess.TimeoutExpired):
            machine.type("ok 1 - b\r\n").process.wait(2)
        machine.type("b").expect_stop()


def test_under_uefi_each_run_has_its_own_file(tmp_path):
    stick = Stick(tmp_path, SHORT)
    with Machine(*FIRMWARE["ovmf"], "-smp", 2, *stick.plugged()) as machine:
        reports = [machine.choose("t").report(), machine.type("r").report()]
        machine.type("b").expect_stop()
    assert sorted(stick.reports().values()) == sorted(each.expect("MODEL-PASS").text
                                                      for each in reports)
    stick.check_file_system()
