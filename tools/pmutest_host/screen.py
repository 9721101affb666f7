"""Shows a live report on a terminal: in colour, with the running test on the last line."""
import shutil
from typing import TextIO

from .text import paint

ERASE_LINE = "\r\x1b[K"
VERDICT_COLOURS = {"PASS": "green", "MODEL-PASS": "green", "NO-PMU": "yellow"}


def _colour(line: str) -> str:
    if line.startswith("# result: "):
        return VERDICT_COLOURS.get(line.split()[-1], "red")
    if line.startswith("#") or " # SKIP" in line:
        return "dim"
    if line.startswith(" "):
        return ""
    if " # TODO" in line:
        return "yellow"
    if line.startswith(("not ok", "Bail out!")):
        return "red"
    return "green" if line.startswith("ok") else ""


class Screen:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._done = 0
        self._failed = 0

    def show(self, line: str) -> None:
        colour = _colour(line)
        if line.startswith(("ok ", "not ok ")):
            self._done += 1
            self._failed += colour == "red"
        if line.startswith("# run: "):
            progress = f"[{self._done} done, {self._failed} failed] {line.split()[-1]}"
            text = paint(self._stream, "bold", progress[:shutil.get_terminal_size().columns - 1])
        else:
            text = paint(self._stream, colour, line) + "\n"
        self._stream.write(ERASE_LINE + text)
        self._stream.flush()
