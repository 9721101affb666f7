"""Runs a machine as someone at its screen and keyboard would, and reads the screen as text."""
import functools
import json
import re
import socket
import subprocess
import time
from pathlib import Path

from boot.media import PATIENCE, Machine
from harness import BUILD

BANNERS = ["PASS", "FAIL", "NO-PMU", "MODEL", "ERROR"]
BANNER_ROWS = 6
NARROWEST_TEXT = 39
VGA_TEXT_PIXELS = (720, 400)
BLOCKS = {"█": (1, 1), "▀": (1, 0), "▄": (0, 1), " ": (0, 0)}


@functools.cache
def font():
    lines = [int(word) for word in re.findall(r"\d+", (BUILD / "font_glyphs.inc").read_text())]
    return {chr(32 + n): tuple(lines[16 * n:16 * n + 16]) for n in range(95)}


def read_pixels(width, height, pixels):
    """Rows of text. A cell's background is taken from its corner, or else from its row's start."""
    scale = min(width // 640, height // 400)
    columns, rows = min(width // (8 * scale), 160), min(height // (16 * scale), 64)
    left, top = (width - columns * 8 * scale) // 2, (height - rows * 16 * scale) // 2
    letters = {lines: letter for letter, lines in font().items()}
    letters.update({(255 * upper,) * 8 + (255 * lower,) * 8: block
                    for block, (upper, lower) in BLOCKS.items()})

    def pixel(x, y):
        at = 3 * ((top + y * scale) * width + left + x * scale)
        return pixels[at:at + 3]

    def cell(column, row):
        background = pixel(8 * column, 16 * row)
        if background == b"\xff\xff\xff":
            background = pixel(0, 16 * row)
        return letters.get(tuple(
            sum((pixel(8 * column + x, 16 * row + y) != background) << (7 - x) for x in range(8))
            for y in range(16)), "?")

    return ["".join(cell(column, row) for column in range(columns)) for row in range(rows)]


def colour_of_row(width, height, pixels, row):
    """Of its left edge."""
    scale = min(width // 640, height // 400)
    at = 3 * (width * (height % (16 * scale) // 2 + 16 * row * scale) + width % (8 * scale) // 2)
    return tuple(pixels[at:at + 3])


def is_last_page(*picture):
    """Only it has a grey title and a coloured banner. Reading any other would waste seconds."""
    return picture[0] >= 640 and all(any(colour_of_row(*picture, row)) for row in (0, 1))


def shape(lines):
    """Columns of pixels, without the margins and without repeats, so at any stretch."""
    columns = list(zip(*lines))
    return [now for before, now in zip([None, *columns], columns) if now != before and any(now)]


def banner(rows):
    """The word in large letters under the title, to the left of the QR code; or None."""
    glyphs, band = font(), rows[1:1 + BANNER_ROWS]
    words = {word: shape([glyphs[letter][y] >> (7 - x) & 1 for letter in word for x in range(8)]
                         for y in range(1, 1 + 2 * BANNER_ROWS)) for word in BANNERS}
    for width in range(len(rows[0]), NARROWEST_TEXT - 1, -1):
        seen = shape([BLOCKS.get(letter, (0, 0))[half] for letter in row[:width]]
                     for row in band for half in (0, 1))
        plain = "".join(row[:width] for row in band).strip()
        for word in BANNERS:
            if seen == words[word] or plain == word:
                return word
    return None


def words_of(rows):
    """The text as one line, without the QR code and the banner."""
    return " ".join(re.sub("[?█▀▄]", " ", " ".join(rows)).split())


class Watched(Machine):
    """QEMU with a screen to read, a keyboard and a reset button."""

    def __init__(self, folder, *command, serial=False):
        words = ["none" if word == "stdio" and not serial else word for word in command]
        self.dump = Path(folder) / "screen.ppm"
        ours, theirs = socket.socketpair()
        with ours, theirs:
            super().__init__(*words, "-chardev", f"socket,id=qmp,fd={theirs.fileno()}",
                             "-mon", "qmp,mode=control", pass_fds=[theirs.fileno()])
            self.monitor = ours.makefile("rw")

    def __enter__(self):
        self.ask("qmp_capabilities")
        return self

    def __exit__(self, *_):
        self.monitor.close()
        super().__exit__()

    def ask(self, command, **arguments):
        print(json.dumps({"execute": command, "arguments": arguments}), file=self.monitor,
              flush=True)
        while "return" not in (answer := json.loads(self.monitor.readline())):
            assert "error" not in answer

    def press(self, key):
        self.ask("send-key", keys=[{"type": "qcode", "data": key}])
        return self

    def picture(self):
        self.ask("screendump", filename=str(self.dump))
        _, size, _, pixels = self.dump.read_bytes().split(b"\n", 3)
        return (*map(int, size.split()), pixels)

    def memory(self, address, size):
        self.ask("pmemsave", val=address, size=size, filename=str(self.dump))
        return self.dump.read_bytes()

    def vga_text(self):
        return re.findall(".{80}", self.memory(0xb8000, 4000)[::2].decode("cp437"), re.S)

    def rows_once(self, wanted):
        """Waits for a screen that has stopped changing, and of whose rows `wanted` is true."""
        deadline, before, read, rows = time.monotonic() + PATIENCE, None, None, []
        while time.monotonic() < deadline:
            time.sleep(0.5)
            width, height, pixels = picture = self.picture()
            if (width, height) == VGA_TEXT_PIXELS:
                rows = self.vga_text()
            elif picture == before != read and is_last_page(*picture):
                rows, read = read_pixels(*picture), picture
            if rows and wanted(rows):
                return rows
            before = picture
        raise AssertionError("the screen stays as:\n" + "\n".join(rows))

    def final_rows(self):
        return self.rows_once(lambda rows: "switch off" in rows[-1] and banner(rows))

    def qr_code(self):
        """The lines that zbarimg reads from a screenshot."""
        width, height, pixels = self.picture()
        self.dump.write_bytes(b"P6\n%d %d\n255\n" % (width, height) + pixels)
        return subprocess.check_output(
            ["zbarimg", "--nodbus", "--quiet", "--raw", "-Sdisable", "-Sqrcode.enable", self.dump],
            text=True).splitlines()

    def banner_colour(self):
        return colour_of_row(*self.picture(), 1)
