"""Tells a report's lines from the noise around them, and cuts off timestamps."""
import re

from .parser import HEADER

START = re.compile(r"(?:not )?ok \d+ - |# [a-z][\w-]*:(?: |$)|1\.\.\d+(?: # .*)?$|Bail out!")
BLOCK_OPEN = re.compile(r"(?<! )( *)---$")
BLOCK_ENTRY = re.compile(r'(?:^|(?<! )( +))([^ "]+:(?: (?:-?\d+|".*"))?)$')


class LineFilter:
    """A line is known by its own shape, so the form of the prefix does not matter."""

    def __init__(self) -> None:
        self._after_failure = False
        self._margin: int | None = None  # the blanks before "---", while a YAML block is open

    def extract(self, line: str) -> str | None:
        """Returns the line as the kernel printed it, or None for noise."""
        if self._margin is not None:
            start = START.search(line)
            entry = BLOCK_ENTRY.search(line)
            if entry and not (start and start.start() < entry.start(2)):
                return ("    " if len(entry[1] or "") > self._margin else "  ") + entry[2]
            if not start and (line.endswith(" ...") or line == "..."):
                self._margin = None
                return "  ..."
        else:
            start = START.search(line)

        if start:
            line = line[start.start():]
            if not line.startswith("# host:"):
                self._margin = None
                self._after_failure = line[0] == "n"
            return line
        if line.endswith(HEADER):
            self._margin = None
            return HEADER
        if self._after_failure and (opening := BLOCK_OPEN.search(line)):
            self._after_failure = False
            self._margin = len(opening[1])
            return "  ---"
        return None
