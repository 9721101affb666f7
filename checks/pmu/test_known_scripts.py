"""The script of each known fault fails and passes on the machines that its comments name.

The scripts are also the stored ones that every later release must run unchanged."""
import re

import pytest

from harness import (ARM_KERNEL, MACHINES, RISCV_KERNEL, ROOT, X86_KERNEL, boot, boot_arm,
                     boot_reference, boot_riscv, boot_x86, emulator)
from pmu.test_riscv_on_qemu import DELEGATING_CPU, PLAIN_CPU

SCRIPTS = sorted((ROOT / "tools/known-faults/scripts").glob("*.script"))
NESTED = "exit=poweroff watchdog=120"
SLOW = re.compile(r"kvm-|xen-|skylake|.*latest|qemu-10.0-riscv64")


def on_model(script):
    return boot_x86("pmu=model", "-initrd", script)


def on_arm_qemu(script, release, variant):
    return boot_arm("", "-initrd", script, qemu=emulator("get-qemu", release),
                    machine="virt,virtualization=on" if variant == "-el2" else "virt",
                    icount=variant != "-no-icount")


def on_arm_kvm(script, release):
    return boot([MACHINES / "kvm-arm64", "-k", release, "-i", script, ARM_KERNEL, NESTED], 1800)


def on_riscv_model(script, shape):
    return boot_riscv(f"pmu=model {'shape=riscv' + shape if shape else ''}", "-initrd", script,
                      icount=False)


def on_riscv_qemu(script, release, variant):
    return boot_riscv("", "-initrd", script, qemu=emulator("get-qemu", release, "riscv64"),
                      cpu=DELEGATING_CPU if variant else PLAIN_CPU)


def on_riscv_kvm(script, release):
    return boot([MACHINES / "kvm-riscv64", "-k", release, "-i", script, RISCV_KERNEL, NESTED], 1800)


def on_amd_kvm(script, release):
    return boot([MACHINES / "kvm-amd", "-k", release, "-f", "-i", script, X86_KERNEL, NESTED], 1800)


def on_amd_xen(script, release):
    return boot([MACHINES / "xen-amd", "-x", release, "-i", script, X86_KERNEL, NESTED], 1800)


def on_intel_kvm(script, release):
    return boot(["env", f"PMU_KVM_INITRD={script}", f"PMU_KVM_LINUX={release}",
                 MACHINES / "x86-vmx/run-kvm", "skylake", X86_KERNEL, "-append", NESTED], 1800)


def on_reference(script, profile):
    return boot_reference(profile, "", "-initrd", script)


def on_bochs(script):
    return boot(["env", f"PMU_BOCHS_MODULE={script}", MACHINES / "x86-vmx/run", "skylake",
                 X86_KERNEL, NESTED])


# A machine's name, and the function that takes the script and the name's groups.
BOOTS = {
    r"model": on_model,
    r"qemu-([\w.]+)-aarch64(|-el2|-no-icount)": on_arm_qemu,
    r"kvm-([\w.]+)-aarch64": on_arm_kvm,
    r"model-riscv(\w*)": on_riscv_model,
    r"qemu-([\w.]+)-riscv64(|-ssccfg)": on_riscv_qemu,
    r"kvm-([\w.]+)-riscv64": on_riscv_kvm,
    r"kvm-([\w.]+)-amd": on_amd_kvm,
    r"xen-([\w.]+)-amd": on_amd_xen,
    r"kvm-([\w.]+)-intel": on_intel_kvm,
    r"((?:amd|intel)-\w+)": on_reference,
    r"skylake": on_bochs,
}


def run(script, machine):
    [report] = [function(script, *match.groups()) for pattern, function in BOOTS.items()
                if (match := re.fullmatch(pattern, machine))]
    return report


def each(label):
    return pytest.mark.parametrize("script, machine", [
        pytest.param(script, machine, id=f"{script.stem}@{machine}",
                     marks=[pytest.mark.hypervisor] if SLOW.match(machine) else [])
        for script in SCRIPTS
        for machine in re.search(rf"^# {label}: (.+)", script.read_text(), re.M)[1].split()])


@each("Fails on")
def test_it_fails_at_its_last_step(script, machine):
    [details] = run(script, machine).expect("FAIL").failed.values()
    last = max(number for number, line in enumerate(script.read_text().splitlines(), 1)
               if line != "end")
    assert f"line {last} of the script" in details


@each("Passes on")
def test_it_passes(script, machine):
    run(script, machine).expect("MODEL-PASS" if machine.startswith("model") else "PASS")


def test_each_fault_in_the_manual_has_a_script_or_says_why_not():
    manual = (ROOT / "docs/reference/known-faults.md").read_text()
    assert set(re.findall(r"scripts/([\w-]+)\.script", manual)) == {path.stem for path in SCRIPTS}
    for row in re.findall(r"^\| `.*", manual, re.M):
        assert re.search(r"\| (\[script\]\(.*\)|None: \w.*) \|$", row), row


def test_each_fault_in_a_hypervisors_list_is_in_the_manual():
    manual = (ROOT / "docs/reference/known-faults.md").read_text()
    for path in (ROOT / "tools/known-faults").glob("[kx]*.txt"):
        for name in re.findall(r"^\w+\.(\S+)", path.read_text(), re.M):
            assert re.search(rf"^\| [^|]*\b{re.escape(name)}`", manual, re.M), (path.name, name)
