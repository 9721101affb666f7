"""What someone sees at a machine that has no serial port."""
import re

import pytest

from boot.board import Board
from boot.media import FIRMWARE, Stick
from harness import ARM_KERNEL, QUIET, X86_KERNEL
from boot.screen_reader import Watched, banner

SCREENS = {"seabios": "VGA", "ovmf": "VGA", "aavmf": "ramfb"}


def watch(folder, *command):
    with Watched(folder, *command) as machine:
        rows = machine.final_rows()
    return banner(rows), "\n".join(rows)


def watch_pc(folder, options, cpus=1):
    return watch(folder, *FIRMWARE["seabios"], "-device", "VGA", "-smp", cpus,
                 "-kernel", X86_KERNEL, "-append", options)


@pytest.mark.parametrize("firmware", FIRMWARE)
def test_the_stick_shows_its_verdict(tmp_path, firmware):
    stick = Stick(tmp_path, "run=kernel.topology.*\r\n")
    verdict, text = watch(tmp_path, *FIRMWARE[firmware], "-device", SCREENS[firmware], "-smp", 2,
                          *stick.plugged())
    assert verdict == "MODEL-PASS", text
    assert re.search(r"pmutest .* QEMU", text), text
    assert "CPUs 0-1" in text
    assert "2 passed, 0 failed, 0 known, 1 skipped" in text
    assert re.search(r"topology +\+ +\+", text), text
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

    def __init__(self, folder, width, height, board, options):
        self.size = width, height
        for name, *values in [("compatible", "simple-framebuffer"), ("format", "r8g8b8"),
                              ("reg", 0, self.BASE, 0, 3 * width * height), ("width", width),
                              ("height", height), ("stride", 3 * width)]:
            board.set("/framebuffer", name, *values)
        super().__init__(folder, "qemu-system-aarch64", *QUIET, "-M", board.machine, "-cpu", "max",
                         "-m", 256, "-smp", board.cpus, "-dtb", board.tree, "-kernel", ARM_KERNEL,
                         "-append", options)

    def picture(self):
        return (*self.size, self.memory(self.BASE, 3 * self.size[0] * self.size[1]))


@pytest.mark.parametrize("width, height", [(640, 480), (3840, 2160)])
def test_a_failure_is_put_in_words(tmp_path, width, height):
    board = Board(tmp_path, cpus=2, listed=3)
    with PlainMemory(tmp_path, width, height, board, "run=kernel.topology.*") as machine:
        rows = machine.final_rows()
    text = " ".join(" ".join(rows).split())
    assert banner(rows) == "FAIL"
    assert "topology X + kernel.topology.started broke this rule: Each CPU that the firm" in text
    assert "CPUs that did not start: expected 0, observed 1" in text
