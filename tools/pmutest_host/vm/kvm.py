"""Asks KVM what it would offer a guest. It creates no VM."""
import fcntl
import os
import struct
from typing import NamedTuple

# Linux, include/uapi/linux/kvm.h.
KVM_CHECK_EXTENSION = 0xAE03
KVM_GET_SUPPORTED_CPUID = 0xC008AE05
KVM_CAP_ARM_PMU_V3 = 126
CPUID_HEADER = struct.Struct("II")
CPUID_ENTRY = struct.Struct("10I")  # function, index, flags, eax, ebx, ecx, edx, padding
CPUID_ENTRIES = 256

INTEL_PERFMON_LEAF = 0xA
AMD_FEATURE_LEAF = 0x80000001
AMD_PERFCTR_CORE = 1 << 23


class Offer(NamedTuple):
    error: OSError | None = None
    pmu: str = ""  # in words; empty if KVM advertises none


def _x86_pmu(device: int) -> str:
    buffer = bytearray(CPUID_HEADER.pack(CPUID_ENTRIES, 0))
    buffer += bytes(CPUID_ENTRIES * CPUID_ENTRY.size)
    fcntl.ioctl(device, KVM_GET_SUPPORTED_CPUID, buffer)
    return pmu_in_cpuid(bytes(buffer))


def pmu_in_cpuid(table: bytes) -> str:
    """`table` is a struct kvm_cpuid2."""
    entries = list(CPUID_ENTRY.iter_unpack(table[CPUID_HEADER.size:]))
    for leaf, _, _, eax, _, ecx, *_ in entries[:CPUID_HEADER.unpack_from(table)[0]]:
        version, counters, _, _ = eax.to_bytes(4, "little")
        if leaf == INTEL_PERFMON_LEAF and version:
            return f"Intel perfmon version {version} with {counters} general counters"
        if leaf == AMD_FEATURE_LEAF and ecx & AMD_PERFCTR_CORE:
            return "AMD's core counters"
    return ""


def ask(arch: str) -> Offer:
    try:
        device = os.open("/dev/kvm", os.O_RDWR)
    except OSError as error:
        return Offer(error)
    try:
        if arch == "aarch64":
            present = fcntl.ioctl(device, KVM_CHECK_EXTENSION, KVM_CAP_ARM_PMU_V3)
            return Offer(pmu="Arm PMUv3" if present else "")
        # On RISC-V, only a vCPU can say.
        return Offer(pmu=_x86_pmu(device) if arch == "x86_64" else "")
    except OSError as error:
        return Offer(error)
    finally:
        os.close(device)
