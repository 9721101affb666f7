"""Finds the boots in a log, in one pass and in bounded memory."""
import gzip
import io
import os
import zlib
from collections import Counter

from ..errors import Error, UsageError
from .clean import Cleaner
from .line_filter import LineFilter
from .parser import HEADER, ReportParser
from .report import Report

SIZE_LIMIT = 1 << 30
CHUNK = 1 << 18
GZIP_MAGIC = b"\x1f\x8b"

# Seen outside a report, these show one whose start was lost.
OUR_LINES = ("# pmutest:", "# build:", "# run:", "# summary:", "# checksum:", "# result:")


class Reader:
    """Keeps the report of boot number `wanted`, or else of the last one."""

    def __init__(self, wanted: int | None = None) -> None:
        self.boot: ReportParser | None = None
        self._wanted = wanted
        self._filter = LineFilter()
        self._chosen: Report | None = None
        self._verdicts: Counter[str] = Counter()

    def take(self, raw: str) -> str | None:
        """Takes one cleaned line. Returns it without its prefix if it is part of a report."""
        line = self._filter.extract(raw)
        if line is None:
            return None
        boot = self.boot
        if boot is None or boot.ended or line == HEADER:
            if line != HEADER and not line.startswith(OUR_LINES):
                return None
            self._close()
            boot = self.boot = ReportParser()
            boot.is_pmutest = line != HEADER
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
        if boot is None or (not boot.is_pmutest and boot.numbered):
            return
        report = boot.finish()
        self._verdicts[report.verdict] += 1
        if self._wanted in (None, self._verdicts.total()):
            self._chosen = report


def read_stream(file: io.BufferedReader, boot: int | None = None) -> Report:
    cleaner, reader = Cleaner(), Reader(boot)
    source = gzip.GzipFile(fileobj=file) if file.peek().startswith(GZIP_MAGIC) else file
    size, cut = 0, False
    try:
        while chunk := source.read1(CHUNK):
            size += len(chunk)
            _check_size(size)
            for line in cleaner.feed(chunk):
                reader.take(line)
    except EOFError:
        cut = True
    except (gzip.BadGzipFile, zlib.error) as error:
        raise Error(f"the gzip data is damaged: {error}") from None
    for line in cleaner.finish():
        reader.take(line)
    report = reader.finish()
    if cut:
        report.verdict, report.cause = "ERROR", "the gzip data is cut short"
    return report


def read_log(path: str, boot: int | None = None) -> Report:
    """The path "-" is standard input."""
    try:
        with open(os.dup(0) if path == "-" else path, "rb") as file:
            _check_size(os.fstat(file.fileno()).st_size)
            return read_stream(file, boot)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except Error as error:
        raise type(error)(f"{path}: {error}") from None


def _check_size(size: int) -> None:
    if size > SIZE_LIMIT:
        raise Error(f"the log is larger than the limit of {SIZE_LIMIT >> 30} GiB")
