"""The scripts of KVM's known faults: each fails there, and passes on the machine below it."""
import pytest

from harness import (ARM_KERNEL, MACHINES, ROOT, X86_KERNEL, boot, boot_arm, boot_reference,
                     emulator)

SCRIPTS = ROOT / "tools/known-faults/scripts"
OPTIONS = "exit=poweroff watchdog=120"


def on_kvm(script):
    if script.name.startswith("kvm-intel"):
        return boot(["env", f"PMU_KVM_INITRD={script}", MACHINES / "x86-vmx/run-kvm", "skylake",
                     X86_KERNEL, "-append", OPTIONS], timeout=1800)
    machine, kernel = (("kvm-amd", X86_KERNEL) if script.name.startswith("kvm-amd")
                       else ("kvm-arm64", ARM_KERNEL))
    return boot([MACHINES / machine, "-k", "6.12", "-i", script, kernel, OPTIONS], timeout=1800)


def below_kvm(script):
    if script.name.startswith("kvm-intel"):
        return boot(["env", f"PMU_BOCHS_MODULE={script}", MACHINES / "x86-vmx/run", "skylake",
                     X86_KERNEL, OPTIONS])
    if script.name.startswith("kvm-amd"):
        return boot_reference("amd-core", "", "-initrd", script)
    return boot_arm("", "-initrd", script, qemu=emulator("get-qemu", "10.0"))


each_script = pytest.mark.parametrize("script", sorted(SCRIPTS.glob("kvm-*.script")),
                                      ids=lambda path: path.stem)


@pytest.mark.hypervisor
@each_script
def test_it_fails_at_its_last_line_under_kvm(script):
    [details] = on_kvm(script).expect("FAIL").failed.values()
    assert f"line {len(script.read_text().splitlines())} of the script" in details


@pytest.mark.hypervisor
@each_script
def test_it_passes_on_the_machine_below(script):
    below_kvm(script).expect("PASS")
