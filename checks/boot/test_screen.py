"""What someone sees at a machine that has no serial port."""
import re

import pytest

from boot.board import Board
from boot.media import FIRMWARE, Stick
from harness import ARM_KERNEL, ICOUNT, QUIET, X86_KERNEL
from boot.screen_reader import Watched, banner, words_of

SCREENS = {"seabios": "VGA", "ovmf": "VGA", "aavmf": "ramfb"}
FAULTY = "pmu=model run=model.intel.count.* fault=cycles_dead"


def watch(folder, *command):
    with Watched(folder, *command) as machine:
        rows = machine.final_rows()
    return banner(rows), "\n".join(rows)


def watch_pc(folder, options, cpus=1):
    return watch(folder, *FIRMWARE["seabios"], "-device", "VGA", "-smp", cpus,
                 "-kernel", X86_KERNEL, "-append", options)


@pytest.mark.parametrize("firmware", FIRMWARE)
def test_the_stick_shows_its_verdict_and_switches_off_at_a_key(tmp_path, firmware):
    stick = Stick(tmp_path, "run=kernel.topology.*\r\n")
    keyboard = [] if firmware == "seabios" else ["-device", "usb-kbd"]
    with Watched(tmp_path, *FIRMWARE[firmware], "-device", SCREENS[firmware], "-smp", 2,
                 "-rtc", "base=2030-01-02T03:00:00", *stick.plugged(), *keyboard) as machine:
        assert banner(machine.final_rows()) == "MODEL"
        assert machine.qr_code()[0] == "pmutest MODEL-PASS"
        text = words_of(machine.press("c").rows_once(
            lambda rows: "no real PMU was tested; nothing failed in 2 tests" in "".join(rows)))
        machine.press("o").expect_stop()
    assert re.match(r"pmutest QEMU .* 2030-01-02 03:0\d MODEL-PASS: ", text), text
    assert "CPUs 0-1" in text
    assert "2 passed, 0 failed, 0 known, 1 skipped" in text
    assert "topology + +" in text
    if firmware == "seabios":
        assert "not saved" in text
    else:
        (name, saved), = stick.reports().items()
        assert name[-30:] in text
        assert saved.endswith("# result: MODEL-PASS\n")


def test_no_pmu_says_why(tmp_path):
    verdict, text = watch_pc(tmp_path, "")
    assert verdict == "NO-PMU", text
    assert re.search(r"^ intel: \w", text, re.M), text


def test_a_bad_option_is_named(tmp_path):
    verdict, text = watch_pc(tmp_path, "colour=blue")
    assert verdict == "ERROR", text
    assert "colour" in text


class PlainMemory(Watched):
    """Its screen is a part of memory, with three bytes to a pixel."""
    BASE = 0x4c000000

    def __init__(self, folder, width, height, board, options, *extra):
        self.size = width, height
        for name, *values in [("compatible", "simple-framebuffer"), ("format", "r8g8b8"),
                              ("reg", 0, self.BASE, 0, 3 * width * height), ("width", width),
                              ("height", height), ("stride", 3 * width)]:
            board.set("/framebuffer", name, *values)
        super().__init__(folder, "qemu-system-aarch64", *QUIET, "-M", board.machine, "-cpu", "max",
                         "-m", 256, "-smp", board.cpus, "-dtb", board.tree, "-kernel", ARM_KERNEL,
                         "-append", options, *extra)

    def picture(self):
        return (*self.size, self.memory(self.BASE, 3 * self.size[0] * self.size[1]))


@pytest.mark.parametrize("width, height", [(640, 480), (1920, 1080)])
def test_a_failure_is_put_in_words(tmp_path, width, height):
    board = Board(tmp_path, cpus=2, listed=3)
    board.set("/", "serial-number", "SN 42")
    with PlainMemory(tmp_path, width, height, board, "run=kernel.topology.*") as machine:
        rows, code = machine.final_rows(), machine.qr_code()
    assert banner(rows) == "FAIL"
    assert re.search("FAIL: 1 fault, in 1 of 2 tests 1. CPU 0: CPUs that did not start: expected "
                     "0, observed 1.* kernel.topology.started Rule: Each CPU that the firm.* "
                     "Repeat: run=kernel.topology.started seed=1", words_of(rows)), rows
    assert code[:3] == ["pmutest FAIL", "linux,dummy-virt, serial SN 42", "kernel.topology.started"]


def test_followers_are_folded_and_the_list_scrolls(tmp_path):
    def first_line_is(number):
        return lambda rows: f" {number}-" in rows[-1]

    with Watched(tmp_path, *FIRMWARE["seabios"], "-device", "VGA", "-kernel", X86_KERNEL,
                 "-append", FAULTY, serial=True) as machine:
        report = machine.report().expect("FAIL")
        (cause,), top = report.causes(), machine.final_rows()
        assert machine.qr_code()[2] == cause
        assert machine.press("down").rows_once(first_line_is(2))[9][:39] == top[10][:39]
        machine.type("\x1b[B").rows_once(first_line_is(3))
        assert "Build" in words_of(machine.type("\x1b[6~\x1b[F").rows_once(
            lambda rows: re.search(r"-(\d+) of \1", rows[-1])))
        assert machine.press("pgup").press("home").rows_once(first_line_is(1))
    text = words_of(top)
    assert f"FAIL: 1 fault, in {len(report.failed)} of " in text
    assert "Counting: no (1)" in text
    assert f"{cause}, and {len(report.failed) - 1} tests that depend on it" in text


@pytest.mark.parametrize("options, headline, green", [
    ("run=armv8.count.alive", "PASS: no fault in 1 test", True),
    ("run=armv8.count.alive,armv8.isolate.counts xfail=armv8.isolate.counts",
     "PASS: but not fit for counting, record and replay; no new fault in 2 tests; 1 known", False),
])
def test_only_a_pass_without_reservations_is_green(tmp_path, options, headline, green):
    """Under -icount, QEMU's CPUs count each other's work."""
    with PlainMemory(tmp_path, 640, 480, Board(tmp_path, cpus=2), options, *ICOUNT) as machine:
        rows, colour = machine.final_rows(), machine.banner_colour()
    assert banner(rows) == "PASS"
    assert headline in words_of(rows)
    assert (max(colour) == colour[1]) == green
