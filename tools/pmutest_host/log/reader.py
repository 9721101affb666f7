"""Finds the boots in a log, in one pass and in bounded memory."""
import os
import zlib
from collections import Counter
from typing import IO, Iterator

from ..errors import Trouble, UsageError
from .boot import HEADER, Boot
from .clean import Cleaner
from .report import Report
from .sieve import Sieve

SIZE_LIMIT = 1 << 30
CHUNK = 1 << 18
GZIP_MAGIC = b"\x1f\x8b"

# Seen outside a report, these show one whose start was lost.
OUR_LINES = ("# pmutest:", "# build:", "# run:", "# summary:", "# checksum:", "# result:")


class Reader:
    """Keeps the report of boot number `wanted`, or else of the last one."""

    def __init__(self, wanted: int | None = None) -> None:
        self.boot: Boot | None = None
        self._wanted = wanted
        self._sieve = Sieve()
        self._chosen: Report | None = None
        self._verdicts: Counter[str] = Counter()

    def take(self, raw: str) -> str | None:
        """Takes one cleaned line. Returns it without its prefix if it is part of a report."""
        line = self._sieve.sift(raw)
        if line is None:
            return None
        boot = self.boot
        if boot is None or boot.ended or line == HEADER:
            if line != HEADER and not line.startswith(OUR_LINES):
                return None
            self._close()
            boot = self.boot = Boot()
            boot.ours = line != HEADER
        boot.add(line)
        return line

    def finish(self) -> Report:
        self._close()
        boots = self._verdicts.total()
        if not boots:
            return Report(cause="the log holds no pmutest report")
        if self._chosen is None:
            raise UsageError(f"there is no boot {self._wanted}: the log holds {boots}")
        if boots > 1:
            verdicts = ", ".join(f"{n} {verdict}" for verdict, n in self._verdicts.items())
            self._chosen.remarks.append(
                f"The log holds {boots} boots ({verdicts}). This is boot {self._wanted or boots}; "
                "report --boot N picks another.")
        return self._chosen

    def _close(self) -> None:
        boot, self.boot = self.boot, None
        if boot is None or (not boot.ours and boot.numbered):
            return
        report = boot.finish()
        self._verdicts[report.verdict] += 1
        if self._wanted in (None, self._verdicts.total()):
            self._chosen = report


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    """The file's content, unpacked if gzip packed it."""
    data = file.read(CHUNK)
    if not data.startswith(GZIP_MAGIC):
        while data:
            yield data
            data = file.read(CHUNK)
        return

    unpacker = zlib.decompressobj(wbits=31)
    try:
        while data:
            if unpacker.eof:
                unpacker = zlib.decompressobj(wbits=31)
            yield unpacker.decompress(data, CHUNK)
            data = unpacker.unused_data or unpacker.unconsumed_tail or file.read(CHUNK)
        yield unpacker.flush()
    except zlib.error as error:
        raise Trouble(f"the gzip data is damaged: {error}") from None


def read_stream(file: IO[bytes], boot: int | None = None) -> Report:
    cleaner, reader = Cleaner(), Reader(boot)
    size = 0
    for chunk in _chunks(file):
        size += len(chunk)
        _check_size(size)
        for line in cleaner.feed(chunk):
            reader.take(line)
    for line in cleaner.finish():
        reader.take(line)
    return reader.finish()


def read_log(path: str, boot: int | None = None) -> Report:
    """The path "-" is standard input."""
    try:
        with open(os.dup(0) if path == "-" else path, "rb") as file:
            _check_size(os.fstat(file.fileno()).st_size)
            return read_stream(file, boot)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except Trouble as trouble:
        raise type(trouble)(f"{path}: {trouble}") from None


def _check_size(size: int) -> None:
    if size > SIZE_LIMIT:
        raise Trouble(f"the log is larger than the limit of {SIZE_LIMIT >> 30} GiB")
