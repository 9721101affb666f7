"""Waits for a machine's report, streams it, and exits with the verdict's code."""
import argparse
import os
import select
import stat
import sys
from contextlib import closing

from .. import arguments
from ..closing import conclude
from ..errors import Error, UsageError, signals_as_errors
from ..expected import ExpectedFailures
from ..follow import Follower
from ..live import outputs
from ..text import printable

CHUNK = 1 << 16


def describe(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", nargs="?", default="-", metavar="SOURCE",
                        help="a serial device, a named pipe, a pyserial URL such as "
                        "rfc2217://HOST:PORT, or - for standard input (the default)")
    parser.add_argument("--baud", type=arguments.positive, default=115200, metavar="RATE",
                        help="the speed of a serial device (default: 115200)")
    arguments.add_xfail(parser)
    arguments.add_following(parser)


class Pipe:
    def __init__(self, path: str) -> None:
        # Without O_NONBLOCK, opening a named pipe would wait for its writer past any time-out.
        self._file = os.dup(0) if path == "-" else os.open(path, os.O_RDONLY | os.O_NONBLOCK)

    def read(self, timeout: float) -> bytes:
        if not select.select([self._file], [], [], timeout)[0]:
            return b""
        try:
            data = os.read(self._file, CHUNK)
        except BlockingIOError:
            return b""
        except OSError as error:
            raise Error(f"the input failed: {error.strerror}") from None
        if not data:
            raise Error("the input ended")
        return data

    def close(self) -> None:
        os.close(self._file)


class SerialPort:
    def __init__(self, name: str, baud: int) -> None:
        try:
            import serial  # type: ignore[import]
        except ImportError:
            raise Error("a serial device needs pyserial: install python3-serial") from None
        self._port = serial.serial_for_url(name, baud, timeout=0.2, do_not_open=True)
        # pyserial empties the input as it opens, which would drop the start of a waiting report.
        self._port.reset_input_buffer = self._port._reset_input_buffer = lambda: None
        self._port.open()

    def read(self, timeout: float) -> bytes:
        try:
            return bytes(self._port.read(max(1, self._port.in_waiting)))
        except OSError as error:
            raise Error(f"the serial line was lost ({error})") from None

    def close(self) -> None:
        self._port.close()


def _open(name: str, baud: int) -> Pipe | SerialPort:
    try:
        if "://" in name or (name != "-" and stat.S_ISCHR(os.stat(name).st_mode)):
            return SerialPort(name, baud)
        return Pipe(name)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot open {name}: {getattr(error, 'strerror', '') or error}") from None


def execute(args: argparse.Namespace) -> int:
    expected = ExpectedFailures(args)
    place = "standard input" if args.source == "-" else args.source
    with signals_as_errors(), closing(_open(args.source, args.baud)) as source:
        with outputs(args) as show:
            print(f"pmutest: waiting for a report on {printable(place)}", file=sys.stderr)
            follower = Follower(show, (), args.timeout, args.idle_timeout, patient=True)
            report = follower.follow(source)
    expected.mark(report)
    expected.warn_of_unused()
    conclude(args, report, f"on {report.machine() if report.first('machine') else place}")
    return report.exit_code
