"""Shows and saves a report's lines as they arrive."""
import argparse
import shutil
import sys
from contextlib import ExitStack, contextmanager
from typing import Callable, Iterator, TextIO

from .errors import UsageError
from .text import is_terminal, paint, verdict_colour

ERASE_LINE = "\r\x1b[K"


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


class Screen:
    """A terminal: in colour, with the running test on the last line."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._done = 0
        self._failed = 0

    def show(self, line: str) -> None:
        colour = _colour(line)
        if line.startswith(("ok ", "not ok ")):
            self._done += 1
            self._failed += colour == "red"
        if line.startswith("# run: "):
            progress = f"[{self._done} done, {self._failed} failed] {line.split()[-1]}"
            text = paint(self._stream, "bold", progress[:shutil.get_terminal_size().columns - 1])
        else:
            text = paint(self._stream, colour, line) + "\n"
        self._stream.write(ERASE_LINE + text)
        self._stream.flush()


@contextmanager
def outputs(args: argparse.Namespace) -> Iterator[Callable[[str], None]]:
    """Gives a function that shows one line of a report, and saves it for --log."""
    with ExitStack() as stack:
        try:
            log = args.log and stack.enter_context(open(args.log, "w", 1, encoding="ascii"))
        except OSError as error:
            raise UsageError(f"cannot write {args.log}: {error.strerror}") from None
        screen = Screen(sys.stdout) if is_terminal(sys.stdout) else None

        def show(line: str) -> None:
            if log:
                log.write(line + "\n")
            if screen:
                screen.show(line)
            else:
                sys.stdout.write(line + "\n")
                sys.stdout.flush()

        yield show
