#!/usr/bin/python3
"""An arm64 QEMU that zeroes one system register in each snapshot that it restores.

FORGET gives the register's op0, op1, CRn, CRm and op2.
"""
import mmap
import os
import sys

KVM_SYSTEM_REGISTER = 0x6030000000130000


def forget(state, op0, op1, crn, crm, op2):
    """A CPU's state has a list of register ids, and then their values in the same order."""
    wanted = KVM_SYSTEM_REGISTER | op0 << 14 | op1 << 11 | crn << 7 | crm << 3 | op2
    at = end = start = state.rfind(wanted.to_bytes(8, "big"))
    assert at > 0, "the register is not in the snapshot"
    while state[start - 8] in (0x40, 0x60) and state[start - 7] in (0x20, 0x30):
        start -= 8
    while state[end] in (0x40, 0x60) and state[end + 1] in (0x20, 0x30):
        end += 8
    value = at + end - start
    state[value:value + 8] = bytes(8)


if __name__ == "__main__":
    if "-incoming" in sys.argv:
        descriptor = int(sys.argv[sys.argv.index("-incoming") + 1].removeprefix("fd:"))
        with mmap.mmap(descriptor, 0) as snapshot:
            forget(snapshot, *map(int, os.environ["FORGET"].split()))
    os.execvp("qemu-system-aarch64", ["qemu-system-aarch64", *sys.argv[1:]])
