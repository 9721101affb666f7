#!/usr/bin/python3
"""An arm64 QEMU that zeroes one system register in each snapshot that it restores.

FORGET gives the register's id in hexadecimal, as KVM and QEMU number them.
"""
import mmap
import os
import shlex
import sys


def forget(state, wanted):
    """A CPU's state has a list of register ids, and then their values in the same order."""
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
        path = shlex.split(sys.argv[sys.argv.index("-incoming") + 1])[-1]
        with open(path, "r+b") as file, mmap.mmap(file.fileno(), 0) as snapshot:
            forget(snapshot, int(os.environ["FORGET"], 16))
    os.execvp("qemu-system-aarch64", ["qemu-system-aarch64", *sys.argv[1:]])
