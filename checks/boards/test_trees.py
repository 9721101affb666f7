"""What a device tree says of memory, controllers and UARTs, on QEMU's virt machine."""
import re
import socket

import pytest

from boot.board import LEVEL, PPI, Board
from boot.media import APPLICATION, FIRMWARE, Machine
from harness import ARM_KERNEL, QUIET

GIC = "/intc@8000000"


def test_a_pmu_line_passes_a_stacked_controller(tmp_path):
    board = Board(tmp_path)
    board.set("/sysirq", "compatible", "mediatek,mt6577-sysirq")
    board.set("/sysirq", "#interrupt-cells", 3)
    board.set("/sysirq", "phandle", 777)
    board.set("/pmu", "interrupt-parent", 777)
    board.set("/pmu", "interrupts", PPI, 7, LEVEL)
    report = board.boot("strict=on run=armv8.count.alive,armv8.route.*").expect("PASS")
    assert {"armv8.route.named_line", "armv8.route.described"} <= report.passed


def test_redistributors_are_a_stride_apart(tmp_path):
    """QEMU's are 128 KiB apart, so twice that stride must miss the second of three CPUs."""
    board = Board(tmp_path, cpus=3, machine="virt,gic-version=3")
    board.set(GIC, "redistributor-stride", 0, 0x40000)
    report = board.boot("run=kernel.topology.started")
    assert report.comments("cpus") == ["0,2"]
    assert "no redistributor for this CPU" in report.text


def test_no_uart_stands_in_for_an_unknown_console(tmp_path):
    board = Board(tmp_path)
    board.set("/serial", "compatible", "maker,uart")
    board.set("/chosen", "stdout-path", "/serial")
    board.only_alias("serial2", "/pl011@9000000")
    assert not board.boot("run=kernel.topology.*").text
    report = board.boot("run=kernel.topology.* console=ttyAMA2").expect("MODEL-PASS")
    assert report.comments("console") == ["ttyAMA2@0x9000000"]


def is_mapped(monitor, address):
    monitor.sendall(f"gva2gpa {address:#x}\n".encode())
    answer = b""
    while not (match := re.search(rb"gpa: 0x|Unmapped", answer)):
        more = monitor.recv(4096)
        assert more, answer
        answer += more
    return match[0] != b"Unmapped"


# The wait for keys after a verdict would run on the firmware's page tables.
FROZEN = "run=kernel.runner.drill drill=freeze"


@pytest.mark.parametrize("loader", ["linux", "uefi"])
def test_reserved_memory_is_not_mapped(tmp_path, loader):
    """The region starts and ends inside a page."""
    board, page = Board(tmp_path, machine="virt,acpi=off"), 0x43000000
    board.set("/reserved-memory", "#address-cells", 2)
    board.set("/reserved-memory", "#size-cells", 2)
    board.set("/reserved-memory", "ranges")
    board.set("/reserved-memory/secure", "reg", 0, page + 0x800, 0, 0x2000)
    board.set("/reserved-memory/secure", "no-map")
    command = {"linux": ["qemu-system-aarch64", *QUIET, "-cpu", "max", "-kernel", ARM_KERNEL],
               "uefi": [*FIRMWARE["aavmf"], "-kernel", APPLICATION["aavmf"]]}[loader]
    with socket.socket(socket.AF_UNIX) as monitor, Machine(
            *command, "-M", board.machine, "-dtb", board.tree, "-append", FROZEN,
            "-monitor", f"unix:{tmp_path}/monitor,server=on,wait=off") as machine:
        machine.until(rb"# run: kernel.runner.drill\r\n")
        monitor.connect(f"{tmp_path}/monitor")
        mapped = [is_mapped(monitor, page + 0x1000 * n) for n in range(-1, 4)]
    assert mapped == [True, False, False, False, True]
