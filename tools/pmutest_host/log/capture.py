"""What capture programs and archivers do to a log, and how to undo it or name it."""
import re
from collections import Counter

ARCHIVES = {
    "a tar archive": rb"(?s:.{99}\0.{48})[ 0-7]{6}[\0 0-7]{2}",
    "a zip archive": rb"PK\x03\x04",
    "a cpio archive": rb"07070[127][0-9A-Fa-f]{70}|\xc7\x71",
    "an ar archive": rb"!<arch>\n",
    "a 7z archive": rb"7z\xbc\xaf",
    "compressed by xz": rb"\xfd7zXZ",
    "compressed by zstd": rb"\x28\xb5\x2f\xfd",
    "compressed by bzip2": rb"BZh[1-9]1AY&SY",
}
HEAD_SIZE = 512

SCREEN_STAMP = re.compile(rb"-- \d+:[^\n]{0,80}? -- time-stamp -- [^\n]{0,40}? --\r?\n")
# As rsyslog, cat -v and logging libraries spell control characters.
SPELLED_RETURN = re.compile(rb"(?:#015|#000|\^M|\\r|\\x0d){1,8} *$", re.M)
SPELLED_ESCAPE = re.compile(rb"(?:#033|\^\[)(?=\[)")
LAVA_START = b'- {"dt": '
LAVA_LINE = re.compile(rb'- \{"dt": "[^"\n]*", "lvl": "(\w+)", "msg": (?:"(.*)"|.*)\}')
LAVA_ESCAPE = re.compile(rb"\\(x..|u....|.)")
LAVA_LETTERS = {b'"': b'"', b"\\": b"\\", b"/": b"/", b"e": b"\x1b", b"x1B": b"\x1b",
                b"u001b": b"\x1b", b"n": b"\n", b"r": b"\n", b"t": b" "}


def archive_kind(head: bytes) -> str:
    """What a file that starts like this is, if it is not one log."""
    return next((kind for kind, magic in ARCHIVES.items() if re.match(magic, head)), "")


def without_stamps(data: bytes) -> bytes:
    """GNU screen writes a time stamp and a line feed wherever it is, also in mid-line."""
    return SCREEN_STAMP.sub(b"", data) if b" time-stamp " in data else data


def _lava_text(line: re.Match[bytes]) -> bytes:
    if line[1] != b"target":
        return b""
    return LAVA_ESCAPE.sub(lambda escape: LAVA_LETTERS.get(escape[1], b""), line[2] or b"")


def unquoted(lines: bytes) -> bytes:
    """Whole lines as the console printed them."""
    if LAVA_START in lines:
        lines = LAVA_LINE.sub(_lava_text, lines)
    if b"#0" in lines or b"^" in lines or b"\\r" in lines or b"\\x" in lines:
        lines = SPELLED_ESCAPE.sub(b"\x1b", SPELLED_RETURN.sub(b"", lines))
    return lines


class WrapDetector:
    """In a wrapped capture, the lines that belong to no report follow the longest ones."""

    LONGEST_WORD = 16

    def __init__(self) -> None:
        self._last = self._widest = 0
        self._broken_at: Counter[int] = Counter()

    def see(self, length: int, is_noise: bool) -> None:
        if is_noise:
            self._broken_at[self._last] += 1
        elif length > self._widest:
            self._widest = length
        self._last = length

    def width(self) -> int:
        """0 if it was not wrapped."""
        near = sum(number for length, number in self._broken_at.items()
                   if 0 <= self._widest - length <= self.LONGEST_WORD)
        is_sure = self._broken_at[self._widest] or near > 2
        return self._widest if is_sure and 2 * near > self._broken_at.total() else 0
