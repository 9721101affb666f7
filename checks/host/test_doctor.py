"""The advice for each kind of host, on made-up /sys and /proc trees."""
import errno
import struct

import pytest

from host.logs import pmutest
from pmutest_host.vm import kvm
from pmutest_host.vm.host import Host, can_give_pmu

PMU = "sys/bus/event_source/devices/{}/type"
CPU = {PMU.format("cpu"): "4"}
OFFERED, NOTHING = kvm.Offer(pmu="a PMU"), kvm.Offer()


@pytest.mark.parametrize("files, offer, able, advice", [
    (CPU, OFFERED, True, "KVM offers a PMU"),
    ({**CPU, "proc/sys/kernel/nmi_watchdog": "1"}, OFFERED, True, "nmi_watchdog=0"),
    ({**CPU, "proc/cpuinfo": "vendor_id: AuthenticAMD"}, NOTHING, True, "legacy counters"),
    (CPU, NOTHING, False, "KVM offers no PMU"),
    ({**CPU, "sys/module/kvm/parameters/enable_pmu": "N"}, NOTHING, False, "enable_pmu=1"),
    ({PMU.format("cpu_core"): "4", PMU.format("cpu_atom"): "8"}, NOTHING, False, "hybrid"),
    ({"proc/cpuinfo": "flags: fpu hypervisor"}, OFFERED, False, "cloud instance"),
    (CPU, kvm.Offer(OSError(errno.EACCES, "denied")), False, "kvm group"),
    (CPU, kvm.Offer(OSError(errno.ENOENT, "absent")), False, "load the kvm module"),
])
def test_advice(tmp_path, files, offer, able, advice):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    findings = Host(str(tmp_path), "x86_64").examine(offer)
    assert can_give_pmu(findings) == able and advice in str(findings)


@pytest.mark.parametrize("leaf, eax, ecx, answer", [
    (0xA, 0x07300802, 0, "Intel perfmon version 2 with 8 general counters"),
    (0xA, 0, 0, ""), (0x80000001, 0, 1 << 23, "AMD's core counters"), (1, 2, 1 << 23, "")])
def test_kvms_cpuid(leaf, eax, ecx, answer):
    assert kvm.pmu_in_cpuid(struct.pack("8I16x", 1, 0, leaf, 0, 0, eax, 0, ecx)) == answer


def test_this_host():
    done = pmutest("doctor")
    assert {0: "can give", 3: "cannot give"}[done.returncode] in done.stdout
    assert pmutest("doctor", "--quiet").stdout == ""
