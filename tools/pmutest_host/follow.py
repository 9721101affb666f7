"""Follows a report as it arrives, for `run` and `listen`."""
import time
from typing import Callable, Protocol, Sequence

from .errors import Error
from .log.parser import HEADER
from .log.clean import Cleaner
from .log.reader import Reader
from .log.report import Report

POLL_SECONDS = 0.2
LINE_LIMIT = 1000


class Source(Protocol):
    def read(self, timeout: float) -> bytes:
        """Returns what arrives in time, perhaps nothing. Raises Error when no more can come."""


class Follower:
    def __init__(self, show: Callable[[str], None], host_lines: Sequence[str] = (),
                 timeout: float = 0, idle_timeout: float = 0, patient: bool = False) -> None:
        """A `patient` follower waits for a report to begin, since real machines boot slowly."""
        self._show = show
        self._host_lines = host_lines
        self._timeout, self._idle_timeout, self._patient = timeout, idle_timeout, patient
        self._reader = Reader()
        self._begun = False
        self._last_noise = ""
        self._heard = 0.0

    def follow(self, source: Source) -> Report:
        """Returns at the first verdict. Whatever stops it sooner, the report so far is kept."""
        try:
            self._read_to_verdict(source)
        except Error as error:
            self._give_up(str(error))
            return self._reader.finish()
        report = self._reader.finish()
        if not report.intact:
            self._show(_ascii(f"Bail out! {report.cause}"))
        return report

    def _read_to_verdict(self, source: Source) -> None:
        cleaner = Cleaner()
        started = self._heard = time.monotonic()
        while True:
            try:
                self._check_clock(started)
                lines = cleaner.feed(source.read(POLL_SECONDS))
            except Error:
                if any(map(self._take, cleaner.finish())):
                    return
                raise
            if any(map(self._take, lines)):
                return

    def _check_clock(self, started: float) -> None:
        now = time.monotonic()
        if self._timeout and now - started > self._timeout:
            raise Error(f"timed out after {self._timeout:g} s (--timeout)")
        if self._idle_timeout and (self._begun or not self._patient):
            if now - self._heard > self._idle_timeout:
                raise Error(f"the machine was silent for {self._idle_timeout:g} s "
                            "(--idle-timeout)")

    def _take(self, raw: str) -> bool:
        """True at the verdict."""
        if self._begun and raw.endswith(HEADER):
            raise Error("the machine restarted")
        line = self._reader.take(raw)
        boot = self._reader.boot
        if line is None or boot is None or not boot.is_pmutest:
            self._last_noise = raw
            return False
        if not self._begun:
            if not boot.has_header and not line.startswith("# pmutest:"):
                self._reader = Reader()  # the tail of a boot that began before we listened
                return False
            self._begun = True
            if boot.has_header:
                self._show(HEADER)
            self._show(line)
            self._add_host_lines()
        else:
            self._show(line)
        self._heard = time.monotonic()
        return boot.ended

    def _add(self, line: str) -> None:
        self._reader.take(_ascii(line))
        self._show(_ascii(line))

    def _add_host_lines(self) -> None:
        for text in self._host_lines:
            self._add(f"# host: {text}")

    def _give_up(self, cause: str) -> None:
        boot = self._reader.boot
        if not self._begun:
            self._reader = Reader()
            self._add(HEADER)
            self._add_host_lines()
            cause = f"no report began: {cause}"
            if self._last_noise:
                cause += f"; the last line was '{self._last_noise[-120:]}'"
        elif boot and boot.running:
            cause += f" in {boot.running}"
        self._add(f"Bail out! {cause}")


def _ascii(line: str) -> str:
    return "".join(c if " " <= c <= "~" else ascii(c)[1:-1] for c in line)[:LINE_LIMIT].rstrip()
