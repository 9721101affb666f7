"""Turns bytes, as people capture them, into lines of printable ASCII.

A report is printable ASCII, so all else is the capture's own and can go. If that drops too
much, the checksum shows it.
"""
import codecs
import re

# Room for the longest line of a report and a prefix. Of a longer one only the end is kept.
LINE_LIMIT = 2048

ESCAPES = re.compile(
    rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P_^][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])")
UNPRINTABLE = bytes(b for b in range(256) if not 32 <= b < 127 and b not in b"\n\x1b\r\t")
BLANKS = bytes.maketrans(b"\r\t", b"\n ")


class Cleaner:
    def __init__(self) -> None:
        self._start: bytes | None = b""
        self._decoder: codecs.IncrementalDecoder | None = None
        self._unfinished = b""

    def feed(self, data: bytes) -> list[str]:
        """Returns the lines that `data` completes, without the empty ones."""
        data = self._unfinished + self._narrow(data).translate(BLANKS, UNPRINTABLE)
        finished, _, unfinished = data.rpartition(b"\n")
        self._unfinished = unfinished[-4 * LINE_LIMIT:]
        return _split(finished)

    def finish(self) -> list[str]:
        rest, self._unfinished = self._unfinished, b""
        return _split(rest)

    def _narrow(self, data: bytes) -> bytes:
        """Decodes UTF-16. Without a byte-order mark, dropping its NULs does as well."""
        if self._start is not None:
            data = self._start = self._start + data
            if len(data) < 2:
                return b""
            self._start = None
            if data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
                self._decoder = codecs.getincrementaldecoder("utf-16")("ignore")
        return self._decoder.decode(data).encode("ascii", "ignore") if self._decoder else data


def _split(data: bytes) -> list[str]:
    if b"\x1b" in data:
        data = ESCAPES.sub(b"", data).replace(b"\x1b", b"")
    return [line[-LINE_LIMIT:] for line in map(str.rstrip, data.decode().split("\n")) if line]
