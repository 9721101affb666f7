"""Errors that end the command with one plain line."""
import signal
from contextlib import contextmanager
from typing import Iterator

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Error(Exception):
    """The job could not be done, so there is no verdict."""

    exit_code = 4


class UsageError(Error):
    """The command line, or a file that it names, is wrong."""

    exit_code = 2


def was_interrupted() -> bool:
    """Whether a stop signal has come, so that no further one can end a wait."""
    return signal.getsignal(signal.SIGTERM) == signal.SIG_IGN


@contextmanager
def signals_as_errors() -> Iterator[None]:
    """Turns the first stop signal into Error, and ignores the rest so that clean-up ends."""
    def stop(number: int, _frame: object) -> None:
        for each in STOP_SIGNALS:
            signal.signal(each, signal.SIG_IGN)
        raise Error(f"interrupted by {signal.Signals(number).name}")

    before = {number: signal.getsignal(number) for number in STOP_SIGNALS}
    for number in STOP_SIGNALS:
        if (number, before[number]) != (signal.SIGHUP, signal.SIG_IGN):  # nohup
            signal.signal(number, stop)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
