"""The native RISC-V path: exactly the listed faults fail, on each QEMU and under KVM."""
import re
import subprocess

import pytest

from harness import MACHINES, RISCV_KERNEL, ROOT, boot, boot_riscv, emulator

PLAIN_CPU = "rv64,sscofpmf=true"
DELEGATING_CPU = "max"
MUST_PASS = {f"riscv.{name}" for name in (
    "count.instructions", "counters.alive", "start.value", "stop.twice", "firmware.timer")}


def listed(machine):
    text = (ROOT / f"tools/known-faults/{machine}-riscv64.txt").read_text()
    return set(re.findall(r"^riscv\.\S+", text, re.M))


def qemu_of(release):
    return emulator("get-qemu", "latest" if release == "11.1" else release, "riscv64")


def expect_enough_passes(report):
    assert MUST_PASS <= report.passed
    assert len([name for name in report.passed if name.startswith("riscv.")]) >= 80


@pytest.mark.parametrize("release, cpu, cpus", [
    ("7.2", PLAIN_CPU, 1),
    ("10.0", PLAIN_CPU, 1),
    *(pytest.param(*machine, marks=pytest.mark.hypervisor) for machine in [
        ("7.2", PLAIN_CPU, 2), ("10.0", DELEGATING_CPU, 2), ("11.1", PLAIN_CPU, 1),
        ("11.1", DELEGATING_CPU, 2)])])
def test_the_listed_faults_are_found(release, cpu, cpus):
    report = boot_riscv(cpu=cpu, cpus=cpus, qemu=qemu_of(release), timeout=900).expect("FAIL")
    faults = listed(f"qemu-{release}")
    if cpu == PLAIN_CPU:
        faults = {name for name in faults if not name.startswith("riscv.delegation.")}
    if (release, cpu) == ("11.1", PLAIN_CPU):
        faults.remove("riscv.config.in_set")
    if cpus == 1:
        faults.remove("riscv.isolate.counts")
    assert report.causes() <= faults <= set(report.failed), report.problems()
    expect_enough_passes(report)


def test_the_host_command_applies_the_list():
    done = subprocess.run([ROOT / "tools/pmutest", "run", "--arch", "riscv64", "--known-faults",
                           "--qemu", qemu_of("7.2"), "order=shuffled", "seed=7"],
                          capture_output=True, text=True, timeout=300)
    assert done.returncode == 0 and "qemu-7.2-riscv64.txt" in done.stdout, done.stdout


@pytest.mark.hypervisor
def test_kvm():
    report = boot([MACHINES / "kvm-riscv64", "-t", 1500, RISCV_KERNEL, "exit=poweroff"], 1800)
    assert report.expect("FAIL").comments("hypervisor") == ["KVM"]
    faults = listed("kvm-7.2")
    # The QEMU beneath counts ECALLs and loses overflows, and the timing decides which test sees it.
    own = {name for name in report.causes()
           if not re.match(r"riscv\.(retire\.instret|sample\.|of\.filtered)", name)}
    assert own <= faults <= set(report.failed), report.problems()
    expect_enough_passes(report)


@pytest.mark.parametrize("machine", ["qemu-7.2", "qemu-10.0", "qemu-11.1", "kvm-7.2"])
def test_each_listed_fault_has_an_entry_in_the_manual(machine):
    rows = (ROOT / "docs/reference/known-faults.md").read_text().splitlines()
    where = machine.removeprefix("qemu-") if machine.startswith("qemu-") else "KVM"
    for name in listed(machine):
        [row] = [row for row in rows if row.startswith(f"| `{name}`")]
        assert where in row.split("|")[2], name
