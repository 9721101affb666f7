"""Finds the boots in a log, in one pass and in bounded memory."""
import gzip
import io
import os
import zlib

from ..errors import Error, UsageError
from .boots import History
from .capture import HEAD_SIZE, WrapDetector, archive_kind
from .clean import Cleaner
from .line_filter import LineFilter
from .parser import HEADER, ReportParser
from .report import Report

SIZE_LIMIT = 1 << 30
CHUNK = 1 << 18
GZIP_MAGIC = b"\x1f\x8b"
LAST_WORDS = 40
GARBAGE_CAUSE = "the input is garbage, as from a serial line at the wrong baud rate"

# Seen outside a report, these show one whose start was lost.
OUR_LINES = ("# pmutest:", "# build:", "# microcode:", "# probe:", "# pmu:", "# run:", "# summary:",
             "# checksum:", "# result:")


class Reader:
    """Keeps the report of boot number `wanted`, or else of the last one."""

    def __init__(self, wanted: int | None = None) -> None:
        self.boot: ReportParser | None = None
        self.history = History()
        self._wanted = wanted
        self._filter = LineFilter()
        self._chosen: Report | None = None
        self._wraps = WrapDetector()
        self._last_words: list[str] = []  # the noise since the latest line of the report

    def take(self, raw: str) -> str | None:
        """Takes one cleaned line. Returns it without its prefix if it is part of a report."""
        line = self._filter.extract(raw)
        boot = self.boot
        if line is None:
            if boot and not boot.ended:
                self._wraps.see(len(raw), is_noise=True)
                if len(self._last_words) < LAST_WORDS:
                    self._last_words.append(raw)
            return None
        if boot is None or boot.ended or line == HEADER:
            if line != HEADER and not line.startswith(OUR_LINES):
                return None
            self._close()
            boot = self.boot = ReportParser()
            boot.is_pmutest = line != HEADER
        self._wraps.see(len(raw), is_noise=False)
        self._last_words.clear()
        boot.add(line)
        return line

    def finish(self) -> Report:
        self._close()
        if not self.history.count:
            return Report(cause="the log holds no pmutest report")
        if self._chosen is None:
            raise UsageError(f"there is no boot {self._wanted}: the log holds {self.history.count}")
        self.history.annotate(self._chosen, self._wanted)
        return self._chosen

    def _close(self) -> None:
        boot, self.boot = self.boot, None
        wraps, self._wraps = self._wraps, WrapDetector()
        if boot is None or (not boot.is_pmutest and boot.numbered):
            return
        report = boot.finish()
        if not boot.ended:
            report.comments.setdefault("host", []).extend(
                f"console: {line}" for line in self._last_words)
        elif not report.intact and (width := wraps.width()):
            report.cause = (f"the lines seem wrapped at {width} columns: capture the console "
                            f"without line wrapping ({report.cause})")
        self.history.add(boot, report)
        if self._wanted in (None, self.history.count):
            self._chosen = report


def read_stream(file: io.BufferedReader, boot: int | None = None) -> Report:
    cleaner, reader = Cleaner(), Reader(boot)
    source = gzip.GzipFile(fileobj=file) if file.peek().startswith(GZIP_MAGIC) else file
    size, head, cut = 0, b"", False
    try:
        while chunk := source.read1(CHUNK):
            if size < HEAD_SIZE:
                head += chunk[:HEAD_SIZE]
                if kind := archive_kind(head):
                    return Report(cause=f"this file is {kind}, not a log: unpack it, and give "
                                        "the log or the folder")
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
    elif not reader.history.count and cleaner.is_garbage:
        report.cause += f": {GARBAGE_CAUSE}"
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
