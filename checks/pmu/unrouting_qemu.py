#!/usr/bin/python3
"""An x86 QEMU that turns LVTPC's NMI mode into a vector in each snapshot that it restores.

QEMU names the real binary. The machine has one CPU.
"""
import mmap
import os
import shlex
import struct
import sys

# The section's name, after its length; then its instance and version.
APIC_SECTION = b"\x04apic" + struct.pack(">II", 0, 3)
# Past the base, five single bytes, the spurious vector, ISR, TMR, IRR and two other entries.
LVTPC_OFFSET = 4 + 5 + 4 + 3 * 32 + 2 * 4
MODE_NMI, PMU_VECTOR = 0x400, 0xe0


def unroute(state):
    section = state.rfind(APIC_SECTION)
    assert section > 0, "the APIC is not in the snapshot"
    at = section + len(APIC_SECTION) + LVTPC_OFFSET
    [entry] = struct.unpack_from(">I", state, at)
    if entry & MODE_NMI:
        struct.pack_into(">I", state, at, PMU_VECTOR)


if __name__ == "__main__":
    if "-incoming" in sys.argv:
        path = shlex.split(sys.argv[sys.argv.index("-incoming") + 1])[-1]
        with open(path, "r+b") as file, mmap.mmap(file.fileno(), 0) as snapshot:
            unroute(snapshot)
    os.execv(os.environ["QEMU"], [os.environ["QEMU"], *sys.argv[1:]])
