"""Follows a report as it arrives, for `run` and `listen`."""
import sys
import time
from contextlib import suppress
from typing import Callable, Protocol, Sequence

from .errors import Error
from .log import boots
from .log.clean import Cleaner
from .log.parser import HEADER, ReportParser
from .log.reader import GARBAGE_CAUSE, Reader
from .log.report import Report

POLL_SECONDS = 0.2
LINE_LIMIT = 1000
CONSOLE_LINES = 200  # kept of each stretch between two lines of the report
TIMES_ON_A_LINE = 100
# A report that arrives faster than this was captured earlier, so its times mean nothing.
LIVE_SECONDS = 1


class Source(Protocol):
    def read(self, timeout: float) -> bytes:
        """Returns what arrives in time, perhaps nothing. Raises Error when no more can come."""


class Follower:
    def __init__(self, show: Callable[[str], None], host_lines: Sequence[str] = (),
                 timeout: float = 0, idle_timeout: float = 0, patient: bool = False) -> None:
        """A `patient` follower waits for a report to begin, since real machines boot slowly."""
        self._show = show
        self._host_lines = list(host_lines)
        self._timeout, self._idle_timeout, self._patient = timeout, idle_timeout, patient
        self._cleaner, self._reader = Cleaner(), Reader()
        self._begun = False
        self._console: list[str] = []  # what else the machine said since the report's last line
        self._warned = False
        self._heard = self._began_at = self._test_began_at = 0.0
        self._seconds: dict[str, float] = {}

    def follow(self, source: Source) -> Report:
        """Returns at the first verdict. Whatever stops it sooner, the report so far is kept."""
        try:
            self._read_to_verdict(source)
        except Error as error:
            self._give_up(str(error))
            return self._reader.finish()
        report = self._reader.finish()
        if not report.intact or self._reader.history.problem:
            self._show(ascii_line(f"Bail out! {report.cause}"))
        return report

    def _read_to_verdict(self, source: Source) -> None:
        started = self._heard = time.monotonic()
        while True:
            try:
                self._check_clock(started)
                data = source.read(POLL_SECONDS)
            except Error:
                if any(map(self._take, self._cleaner.finish())):
                    return
                raise
            if any(map(self._take, self._cleaner.feed(data))):
                return
            if data and self._patient and not (self._begun or self._warned):
                self._warned = self._cleaner.is_garbage
                if self._warned:
                    print(f"pmutest: {GARBAGE_CAUSE}; see --baud", file=sys.stderr)

    def _check_clock(self, started: float) -> None:
        now, boot = time.monotonic(), self._reader.boot
        if self._timeout and now - started > self._timeout:
            raise Error(f"timed out after {self._timeout:g} s (--timeout)")
        is_booting = not self._begun or (boot is not None and boot.awaits_reset)
        if self._idle_timeout and not (is_booting and self._patient):
            if now - self._heard > self._idle_timeout:
                what = "the report stalled" if self._console else "the machine was silent"
                raise Error(f"{what} for {self._idle_timeout:g} s (--idle-timeout)")

    def _take(self, raw: str) -> bool:
        """True at the verdict."""
        boot = self._reader.boot
        if raw.endswith(HEADER) and boot:
            self._next_boot_starts(boot)
        elif self._begun and boot and "# checksum: " in raw:
            self._add_times(boot)
        line = self._reader.take(raw)
        boot = self._reader.boot
        if line is None or boot is None or not (boot.is_pmutest or self._begun):
            if line is None and not self._begun:
                self._console = [raw]
            elif line is None and len(self._console) < CONSOLE_LINES:
                self._console.append(raw)
            return False
        if self._begun:
            # Within a YAML block, a comment would be an error to other readers of TAP.
            if line[0] != " " and line != HEADER:
                self._add_console_lines()
            self._show(line)
        elif boot.has_header or line.startswith("# pmutest:"):
            self._begin(boot, line)
        else:
            return False  # the tail of a boot that began before we listened
        self._note_time(line)
        return boot.ended

    def _begin(self, boot: ReportParser, line: str) -> None:
        self._begun, self._console = True, []
        self._began_at = time.monotonic()
        if boot.has_header:
            self._show(HEADER)
        self._show(line)
        self._add_host_lines()

    def _next_boot_starts(self, boot: ReportParser) -> None:
        if not self._begun:
            self._tell_of_tail(boot)
            return
        # A real machine's next boot may account for this one. A boot loop ends at its second turn.
        if not boot.awaits_reset and (not self._patient or self._reader.history.doubts(boot)):
            raise Error("the machine restarted")
        self._add_console_lines()
        self._seconds.clear()

    def _tell_of_tail(self, boot: ReportParser) -> None:
        self._reader = Reader()
        if boot.is_pmutest and (ending := boots.describe(boot, boot.finish())):
            self._host_lines.append(f"earlier: An earlier boot, whose start was missed, {ending}")

    def _note_time(self, line: str) -> None:
        self._heard = time.monotonic()
        if line.startswith("# run: "):
            self._test_began_at = self._heard
        elif self._test_began_at and line.startswith(("ok ", "not ok ")):
            name = line.partition(" - ")[2].partition(" ")[0]
            self._seconds[name] = self._seconds.get(name, 0) + self._heard - self._test_began_at
            self._test_began_at = 0

    def _add(self, line: str) -> None:
        self._reader.take(ascii_line(line))
        self._show(ascii_line(line))

    def _add_host_lines(self) -> None:
        for text in self._host_lines:
            start, text = "# host: command: ", _escaped(f"# host: {text}")
            while text.startswith(start) and len(text) > LINE_LIMIT:
                self._add(text[:LINE_LIMIT - 1] + "\\")
                text = start + text[LINE_LIMIT - 1:]
            self._add(text)

    def _add_console_lines(self) -> None:
        lines, self._console = self._console, []
        if len(lines) == CONSOLE_LINES:
            lines.append(f"(only {CONSOLE_LINES} lines in a row are kept)")
        for text in lines:
            self._add(f"# host: console: {text}")

    def _add_times(self, boot: ReportParser) -> None:
        if self._patient and time.monotonic() - self._began_at < LIVE_SECONDS:
            return
        times = [f"{1000 * self._seconds.get(name, 0):.0f}" for name in boot.report.results]
        for first in range(0, len(times), TIMES_ON_A_LINE):
            self._add("# host: milliseconds: " + " ".join(times[first:first + TIMES_ON_A_LINE]))

    def _give_up(self, cause: str) -> None:
        boot, said = self._reader.boot, self._console[:1]
        if self._begun:
            cause += f" in {boot.running}" if boot and boot.running else ""
        else:
            cause = f"no report began: {cause}"
        if self._cleaner.is_garbage:
            cause += f"; {GARBAGE_CAUSE}"
        elif said:
            cause += f"; the {'console then said' if self._begun else 'last line was'} "
            cause += f"'{said[0][-120:]}'"
        # Standard output may fail at any of these lines, and the saved log needs them all.
        show, self._show = self._show, lambda line: _try(show, line)
        if self._begun:
            self._add_console_lines()
        else:
            if boot:
                self._tell_of_tail(boot)
            self._reader = Reader()
            self._add(HEADER)
            self._add_host_lines()
        self._add(f"Bail out! {cause}")


def _try(show: Callable[[str], None], line: str) -> None:
    with suppress(Error):
        show(line)


def _escaped(text: str) -> str:
    return "".join(c if " " <= c <= "~" else ascii(c)[1:-1] for c in text)


def ascii_line(line: str) -> str:
    """As a report may hold it."""
    line = _escaped(line).rstrip()
    return line if len(line) <= LINE_LIMIT else line[:LINE_LIMIT - 3] + "..."
