"""A child process that cannot outlive us."""
import ctypes
import os
import select
import signal
import subprocess
import time
from contextlib import suppress
from typing import Sequence

from ..errors import Error

PR_SET_PDEATHSIG = 1
GRACE_SECONDS = 1


class Process:
    """It leads a process group of its own, so that a wrapper's children end with it."""

    def __init__(self, command: Sequence[str], stderr: int | None = None,
                 inherited: Sequence[int] = ()) -> None:
        self._name = os.path.basename(command[0])
        prctl = ctypes.CDLL(None).prctl
        try:
            self._child = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr, bufsize=0,
                start_new_session=True, pass_fds=inherited,
                preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL)))
        except OSError as error:
            raise Error(f"cannot start {command[0]}: {error.strerror}") from None
        assert self._child.stdin and self._child.stdout
        self._input, self._output = self._child.stdin, self._child.stdout
        self.pid = self._child.pid

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_exception: object) -> None:
        self.stop()

    def read(self, timeout: float) -> bytes:
        if not select.select([self._output], [], [], timeout)[0]:
            return b""
        if data := self._output.read(1 << 16):
            return data
        raise Error(f"{self._name} {self._ending()}")

    def first_line(self, timeout: float) -> str:
        data = b""
        deadline = time.monotonic() + timeout
        while b"\n" not in data and (left := deadline - time.monotonic()) > 0:
            if not select.select([self._output], [], [], left)[0]:
                break
            data += self._output.read(4096) or b"\n"
        return data.partition(b"\n")[0].decode(errors="replace")

    def write(self, data: bytes) -> None:
        with suppress(BrokenPipeError):  # the next read says why
            self._input.write(data)

    def _ending(self) -> str:
        try:
            status = self._child.wait(GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            return "closed its output"
        if status < 0:
            return f"was ended by signal {-status}"
        return f"exited with status {status}" if status else "exited on a reset or power-off"

    def stop(self, grace: float = 0) -> None:
        """Gives it `grace` seconds to end by itself. A stuck QEMU ignores SIGTERM."""
        if self._output.closed:
            return
        try:
            for number, wait in ((0, grace), (signal.SIGTERM, GRACE_SECONDS)):
                with suppress(ProcessLookupError):
                    os.killpg(self.pid, number)
                if self._drain(wait):
                    break
        finally:
            self.kill()

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self._child.wait()
        self._input.close()
        self._output.close()

    def _drain(self, seconds: float) -> bool:
        """True once every holder of the output has closed it."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            if select.select([self._output], [], [], left)[0] and not self._output.read(1 << 16):
                return True
        return False
