"""Firmware with only PSCI 0.1, whose device tree names the function numbers."""
import struct

from boot.board import Board
from harness import ARM_KERNEL, boot

# The numbers to which QEMU answers as PSCI 0.1.
CPU_OFF, CPU_ON = 0x95C1BA5F, 0x95C1BA60
STUB, KERNEL, TREE = 0x4010_0000, 0x4020_0000, 0x4400_0000
MOVZ_HIGH, BR_X4 = 0xD2A0_0000, 0xD61F_0080


def test_every_cpu_starts(tmp_path):
    board = Board(tmp_path, cpus=3)
    board.set("/psci", "compatible", "arm,psci")
    board.set("/psci", "cpu_on", CPU_ON)
    board.set("/psci", "cpu_off", CPU_OFF)
    board.set("/chosen", "bootargs", "exit=poweroff run=kernel.topology.*")
    # With -kernel, QEMU would replace the node. So a stub passes the tree in x0, and jumps.
    stub = tmp_path / "stub"
    stub.write_bytes(struct.pack("<3I", MOVZ_HIGH | TREE >> 16 << 5,
                                 MOVZ_HIGH | KERNEL >> 16 << 5 | 4, BR_X4))
    files = [f"{ARM_KERNEL},addr={KERNEL}", f"{board.tree},addr={TREE}",
             f"{stub},addr={STUB},cpu-num=0"]
    report = boot(["qemu-system-aarch64", "-nodefaults", "-nic", "none", "-display", "none",
                   "-no-reboot", "-serial", "stdio", "-M", "virt", "-cpu", "max", "-smp", 3,
                   *(word for file in files
                     for word in ("-device", f"loader,force-raw=on,file={file}"))])
    assert "kernel.topology.started" in report.passed, report.problems()
