"""Shows and saves a report's lines as they arrive."""
import argparse
import os
import select
import shutil
import sys
import time
from contextlib import ExitStack, contextmanager
from typing import Callable, Iterator, TextIO

from .errors import Error, UsageError, was_interrupted
from .text import is_terminal, paint, verdict_colour

ERASE_LINE = "\r\x1b[K"
POLL_SECONDS = 0.2
GRACE_SECONDS = 1


def _colour(line: str) -> str:
    if line.startswith("# result: "):
        return verdict_colour(line.split()[-1])
    if line.startswith("#") or " # SKIP" in line:
        return "dim"
    if line.startswith(" "):
        return ""
    if " # TODO" in line:
        return "yellow"
    if line.startswith(("not ok", "Bail out!")):
        return "red"
    return "green" if line.startswith("ok") else ""


class Output:
    """Standard output. A stalled reader holds the run up, but not past a signal or --timeout."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._started = time.monotonic()

    def write(self, text: str) -> None:
        data, file = text.encode(), sys.stdout.fileno()
        try:
            while data:
                self._await_room(file)
                data = data[os.write(file, data[:select.PIPE_BUF]):]
        except OSError as error:
            _discard_output()
            raise Error(f"standard output cannot be written ({error.strerror})") from None

    def _await_room(self, file: int) -> None:
        waiting_since = time.monotonic()
        while not select.select([], [file], [], POLL_SECONDS)[1]:
            now = time.monotonic()
            is_late = self._timeout and now - self._started > self._timeout
            if now - waiting_since > GRACE_SECONDS and (is_late or was_interrupted()):
                _discard_output()
                if not was_interrupted():
                    raise Error(f"timed out after {self._timeout:g} s (--timeout), while nothing "
                                "read standard output")


def _discard_output() -> None:
    """So that nothing waits for it again. Standard error may be the same pipe."""
    stalled, nowhere = os.fstat(sys.stdout.fileno()), os.open(os.devnull, os.O_WRONLY)
    for stream in (sys.stdout, sys.stderr):
        if os.path.samestat(os.fstat(stream.fileno()), stalled):
            os.dup2(nowhere, stream.fileno())
    os.close(nowhere)


class Screen:
    """A terminal: in colour, with the running test on the last line."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._done = 0
        self._failed = 0

    def dress(self, line: str) -> str:
        colour = _colour(line)
        if line.startswith(("ok ", "not ok ")):
            self._done += 1
            self._failed += colour == "red"
        if line.startswith("# host: milliseconds: "):
            return ""
        if line.startswith("# run: "):
            progress = f"[{self._done} done, {self._failed} failed] {line.split()[-1]}"
            text = paint(self._stream, "bold", progress[:shutil.get_terminal_size().columns - 1])
        else:
            text = paint(self._stream, colour, line) + "\n"
        return ERASE_LINE + text


@contextmanager
def outputs(args: argparse.Namespace) -> Iterator[Callable[[str], None]]:
    """Gives a function that shows one line of a report, and saves it for --log."""
    with ExitStack() as stack:
        try:
            log = None if args.log in (None, "-") else stack.enter_context(
                open(args.log, "w", 1, encoding="ascii"))
        except OSError as error:
            raise UsageError(f"cannot write {args.log}: {error.strerror}") from None
        screen = Screen(sys.stdout) if is_terminal(sys.stdout) else None
        output = Output(args.timeout)

        def show(line: str) -> None:
            if log:
                log.write(line + "\n")
            output.write(screen.dress(line) if screen else line + "\n")

        yield show
