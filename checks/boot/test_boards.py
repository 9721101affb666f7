"""Arm boards that differ from QEMU's own: consoles, start-up, controllers and PMU interrupts."""
import pytest

from boot.board import LEVEL, PPI, SPI, Board
from boot.media import FIRMWARE
from harness import ARM_KERNEL, BUILD, ICOUNT, QUIET, Report, boot

PMU_TESTS = "run=armv8.count.alive,armv8.route.*,armv8.line.interrupt"
# As in firmware.S.
KERNEL, SPIN_TABLE, SERIAL_CARD = 0x41000000, 0x40f00000, 0x3eff0100


def boot_by_firmware(board, options, *extra):
    """Returns what came on the PL011."""
    return boot(["qemu-system-aarch64", *QUIET, "-M", board.machine, "-cpu", "max",
                 "-smp", board.cpus, "-dtb", board.tree, *extra,
                 "-kernel", BUILD / "checks" / "board-firmware.bin",
                 "-device", f"loader,file={ARM_KERNEL},addr={KERNEL},force-raw=on",
                 "-append", f"exit=poweroff {options}"])


def test_spcr_names_the_console():
    report = boot([*FIRMWARE["aavmf"], "-kernel", BUILD / "pmutest-aarch64.efi",
                   "-append", "exit=poweroff run=kernel.topology.*"])
    assert report.expect("MODEL-PASS").comments("console") == ["ttyAMA0@0x9000000"]


@pytest.mark.parametrize("compatible", ["arm,pl011", "arm,sbsa-uart"])
def test_stdout_path_may_be_an_alias(tmp_path, compatible):
    board = Board(tmp_path)
    board.set("/pl011@9000000", "compatible", compatible)
    board.only_alias("serial3", "/pl011@9000000")
    board.set("/chosen", "stdout-path", "serial3:115200n8")
    report = board.boot("run=kernel.topology.*").expect("MODEL-PASS")
    assert report.comments("console") == ["ttyAMA3@0x9000000"]


def test_a_16550_in_memory(tmp_path):
    board, log = Board(tmp_path, machine="virt,highmem=off"), tmp_path / "serial"
    board.set("/serial", "compatible", "ns16550a")
    board.set("/serial", "reg", 0, SERIAL_CARD, 0, 8)
    board.set("/serial", "clock-frequency", 1843200)
    board.set("/chosen", "stdout-path", "/serial:115200")
    other = boot_by_firmware(board, "run=kernel.topology.*", "-chardev", f"file,id=card,path={log}",
                             "-device", "pci-serial,addr=1,chardev=card")
    report = Report(log.read_bytes().decode()).expect("MODEL-PASS")
    assert report.comments("console") == [f"ttyS0@{SERIAL_CARD:#x}"]
    assert not other.text


def test_cpus_that_share_a_spin_table(tmp_path):
    board = Board(tmp_path, cpus=3, machine="virt,highmem=off")
    for cpu in 1, 2:
        board.set(f"/cpus/cpu@{cpu}", "enable-method", "spin-table")
        board.set(f"/cpus/cpu@{cpu}", "cpu-release-addr", 0, SPIN_TABLE)
    board.set("/reserved-memory", "#address-cells", 2)
    board.set("/reserved-memory", "#size-cells", 2)
    board.set("/reserved-memory/firmware", "reg", 0, 0x40000000, 0, KERNEL - 0x40000000)
    report = boot_by_firmware(board, "run=kernel.topology.*,armv8.count.alive").expect("PASS")
    assert report.comments("cpus") == ["0-2"]


def test_el2_as_a_host_gives_the_same_results(tmp_path):
    board = Board(tmp_path, cpus=2, machine="virt,virtualization=on")
    options = "run=armv8.el2.*,armv8.pmuserenr.*,armv8.count.*filter*,armv8.line.interrupt"
    plain, host = board.boot(options), boot_by_firmware(board, options, *ICOUNT)
    assert host.comments("mode") == ["EL2 with E2H, GICv2"]
    assert plain.comments("mode") == ["EL2, GICv2"]
    assert host.passed == plain.passed
    assert "armv8.count.user_filter" in host.passed


@pytest.mark.parametrize("compatible, cause", [
    ("brcm,bcm2836-armctrl-ic", "names no GICv2, GICv3 or GICv4"),
    ("arm,gic-v3", "no system registers"),
])
def test_a_board_without_a_usable_gic_is_told_so(tmp_path, compatible, cause):
    board = Board(tmp_path)
    board.set("/intc@8000000", "compatible", compatible)
    report = board.boot("")
    assert report.verdict == "ERROR"
    assert cause in report.text


@pytest.mark.parametrize("interrupts, cause", [
    ([PPI, 7, LEVEL, PPI, 6, LEVEL], "several PPIs"),
    ([PPI, 7, LEVEL, SPI, 100, LEVEL], "both a PPI and SPIs"),
])
def test_a_bad_pmu_node_is_refused_and_the_line_that_moves_is_used(tmp_path, interrupts, cause):
    board = Board(tmp_path)
    board.set("/pmu", "interrupts", *interrupts)
    report = board.boot(PMU_TESTS)
    assert cause in report.text
    assert {"armv8.count.alive", "armv8.line.interrupt"} <= report.expect("PASS").passed


@pytest.mark.parametrize("gic", [2, 3])
def test_spis_follow_their_affinity(tmp_path, gic):
    """This machine raises PPI 7 whatever the tree says, so the report must show both lines."""
    board = Board(tmp_path, cpus=2, machine=f"virt,gic-version={gic}")
    board.set("/pmu", "interrupts", SPI, 100, LEVEL, SPI, 101, LEVEL)
    board.set("/pmu", "interrupt-affinity", board.phandle("/cpus/cpu@1"),
              board.phandle("/cpus/cpu@0"))
    report = board.boot(PMU_TESTS).expect("FAIL")
    assert "armv8.count.alive" in report.passed
    assert any("133" in block and "23" in block for block in report.failed.values())
