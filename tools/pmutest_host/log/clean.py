"""Turns bytes, as people capture them, into lines of printable ASCII.

A report is printable ASCII, so all else is the capture's own and can go. If that drops too
much, the checksum shows it.
"""
import re

from ..encoding import Decoder
from . import capture

# Room for the longest line of a report and a prefix. Of a longer one only the end is kept.
LINE_LIMIT = 2048

ESCAPES = re.compile(
    rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P_^][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])")
UNPRINTABLE = bytes(b for b in range(256) if not 32 <= b < 127 and b not in b"\n\x1b\r\t")
GARBAGE = re.compile("[\0-\x07\x0e-\x1a\x1c-\x1f\x7f\ufffd]")
GARBAGE_SAMPLE = 4096
BLANKS = bytes.maketrans(b"\r\t", b"\n ")


class Cleaner:
    def __init__(self) -> None:
        self._decoder = Decoder()
        self._unfinished = b""
        self._latest = ""

    @property
    def is_garbage(self) -> bool:
        """Whether the latest input looks like a serial line's at the wrong speed."""
        return 32 <= len(self._latest) < 3 * len(GARBAGE.findall(self._latest))

    def feed(self, data: bytes) -> list[str]:
        """Returns the lines that `data` completes, without the empty ones."""
        # Dropping NULs also reads UTF-16 that has no byte order mark.
        text = self._decoder.decode(data).replace("\N{NO-BREAK SPACE}", " ")  # from mail or a page
        self._latest = (self._latest + text[-GARBAGE_SAMPLE:])[-GARBAGE_SAMPLE:]
        data = self._unfinished + text.encode("ascii", "ignore").translate(None, UNPRINTABLE)
        finished, _, unfinished = capture.without_stamps(data).translate(BLANKS).rpartition(b"\n")
        self._unfinished = unfinished[-4 * LINE_LIMIT:]
        return _split(finished)

    def finish(self) -> list[str]:
        rest, self._unfinished = self._unfinished, b""
        return _split(rest)


def _split(data: bytes) -> list[str]:
    data = capture.unquoted(data)
    if b"\x1b" in data:
        data = ESCAPES.sub(b"", data).replace(b"\x1b", b"")
    return [line[-LINE_LIMIT:] for line in map(str.rstrip, data.decode().split("\n")) if line]
