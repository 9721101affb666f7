"""Runs a machine without a serial port, and reads its screen back as text."""
import json
import re
import subprocess
import time
from pathlib import Path

from harness import BUILD

VERDICTS = ["PASS", "FAIL", "NO-PMU", "MODEL-PASS", "ERROR"]
BANNER_ROWS = 6
PATIENCE = 240
VGA_TEXT_PIXELS = (720, 400)
BLOCKS = {"█": (1, 1), "▀": (1, 0), "▄": (0, 1), " ": (0, 0)}


def font():
    lines = [int(word) for word in re.findall(r"\d+", (BUILD / "font_glyphs.inc").read_text())]
    return {chr(32 + n): tuple(lines[16 * n:16 * n + 16]) for n in range(95)}


def read_pixels(width, height, pixels):
    """Rows of text. A cell's background is taken from its corner, or else from its row's end."""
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
            background = pixel(8 * columns - 1, 16 * row)
        return letters.get(tuple(
            sum((pixel(8 * column + x, 16 * row + y) != background) << (7 - x) for x in range(8))
            for y in range(16)), "?")

    return ["".join(cell(column, row) for column in range(columns)) for row in range(rows)]


def shape(lines):
    """Columns of pixels, without the margins and without repeats, so at any stretch."""
    columns = list(zip(*lines))
    return [now for before, now in zip([None, *columns], columns) if now != before and any(now)]


def banner(rows):
    """The verdict that the bottom rows spell in large letters, or None."""
    seen = shape([BLOCKS.get(letter, (0, 0))[half] for letter in row]
                 for row in rows[-BANNER_ROWS:] for half in (0, 1))
    glyphs = font()
    for word in VERDICTS:
        if seen == shape([glyphs[letter][y] >> (7 - x) & 1 for letter in word for x in range(8)]
                         for y in range(1, 1 + 2 * BANNER_ROWS)):
            return word
    return None


class Watched:
    """QEMU with its monitor where the serial port would be."""

    def __init__(self, folder, *command):
        words = ["none" if word == "stdio" else str(word) for word in command]
        self.dump = Path(folder) / "screen.ppm"
        self.process = subprocess.Popen([*words, "-qmp", "stdio"], text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def __enter__(self):
        self.ask("qmp_capabilities")
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def ask(self, command, **arguments):
        print(json.dumps({"execute": command, "arguments": arguments}), file=self.process.stdin,
              flush=True)
        while "return" not in (answer := json.loads(self.process.stdout.readline())):
            assert "error" not in answer

    def picture(self):
        self.ask("screendump", filename=str(self.dump))
        _, size, _, pixels = self.dump.read_bytes().split(b"\n", 3)
        return (*map(int, size.split()), pixels)

    def memory(self, address, size):
        self.ask("pmemsave", val=address, size=size, filename=str(self.dump))
        return self.dump.read_bytes()

    def vga_text(self):
        return re.findall(".{80}", self.memory(0xb8000, 4000)[::2].decode("cp437"), re.S)

    def final_rows(self):
        """Waits for the verdict."""
        deadline, before, read, rows = time.monotonic() + PATIENCE, None, None, []
        while time.monotonic() < deadline:
            time.sleep(0.5)
            width, height, pixels = picture = self.picture()
            if (width, height) == VGA_TEXT_PIXELS:
                rows = self.vga_text()
            elif picture == before != read and pixels[-3 * width * (height // 8):].strip(b"\0"):
                rows, read = read_pixels(*picture), picture
            if rows and banner(rows):
                return rows
            before = picture
        raise AssertionError("no verdict on the screen:\n" + "\n".join(rows))
