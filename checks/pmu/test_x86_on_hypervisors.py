"""As a guest of real KVM and Xen, on an emulated PMU: each shipped list is right and complete."""
import re

import pytest

from harness import MACHINES, ROOT, X86_KERNEL, boot

pytestmark = pytest.mark.hypervisor


def kvm_amd(*flags):
    return [MACHINES / "kvm-amd", "-f", "-t", 1500, *flags, X86_KERNEL]


def kvm_intel(linux, *settings):
    return ["env", f"PMU_KVM_LINUX={linux}", "PMU_KVM_FORCED=1", "PMU_KVM_CPU=host,migratable=no",
            *settings, MACHINES / "x86-vmx/run-kvm", "icelake", X86_KERNEL, "-append"]


def xen_amd(release):
    return [MACHINES / "xen-amd", "-t", 1500, "-x", release, X86_KERNEL]


# The machine of each list, with every feature that it can offer. The options come last.
COMMANDS = {
    "kvm-6.1-amd": kvm_amd("-k", "6.1"),
    "kvm-6.12-amd": kvm_amd("-k", "6.12", "-p", "amd-v2"),
    "kvm-7.2-amd": kvm_amd("-k", "latest", "-p", "amd-v2"),
    "kvm-7.2-amd-mediated": kvm_amd("-m"),
    "kvm-6.1-intel": kvm_intel("6.1"),
    "kvm-6.12-intel": kvm_intel("6.12"),
    "kvm-7.2-intel": kvm_intel("latest"),
    "kvm-7.2-intel-mediated": kvm_intel("latest", "PMU_KVM_MEDIATED=1"),
    "xen-4.17-amd": xen_amd("4.17"),
    "xen-4.20-amd": xen_amd("4.20"),
}


@pytest.mark.parametrize("name", COMMANDS)
def test_each_listed_fault_shows_and_the_list_passes_its_machine(name, tmp_path):
    listed = re.findall(r"^\w\S+", (ROOT / f"tools/known-faults/{name}.txt").read_text(), re.M)
    report = boot([*COMMANDS[name], f"exit=poweroff seed=1 xfail={','.join(listed)}"], 1800)
    (tmp_path / f"{name}.tap").write_text(report.text)
    assert set(listed) <= set(report.expect("PASS").known)
    assert len(report.passed) >= 80 and "the test hung" not in report.text
