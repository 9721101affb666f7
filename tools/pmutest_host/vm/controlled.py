"""A guest that the host acts on while it runs. tests/portable/migrate/ is the other side."""
import os
import shlex
import socket
import tempfile
import time
from contextlib import ExitStack
from typing import NamedTuple, Sequence

from ..errors import Error
from ..log.clean import Cleaner
from .process import Process
from .qmp import REPLY_SECONDS, Monitor, MonitorGone

REQUEST = "# request: "
YES, NO = b"y", b"n"
PAUSE_SECONDS = 0.05
POLL_SECONDS = 0.005
MOVE_SECONDS = 0.001
BANDWIDTH = 1 << 40  # QEMU's default spares a network, and would only make us wait


class Instance(NamedTuple):
    process: Process
    monitor: Monitor
    resources: ExitStack


class ControlledGuest:
    """Serves the kernel's requests, through as many QEMU processes as that takes."""

    def __init__(self, command: Sequence[str], resets: bool, move_vcpus: bool) -> None:
        self._command = command
        self._host_cpus = sorted(os.sched_getaffinity(0)) if move_vcpus else []
        self._moves = 0
        self._threads: list[int] = []
        self._cleaner = Cleaner()
        self._request = ""
        # The boot before the reset only leaves the PMU running. Its start is no part of the report.
        self._withheld: bytes | None = b"" if resets else None
        self._was_reset = False
        self._instances: list[Instance] = []

    def __enter__(self) -> "ControlledGuest":
        return self

    def __exit__(self, *_exception: object) -> None:
        self.stop()

    def stop(self, grace: float = 0) -> None:
        while self._instances:
            with (instance := self._instances.pop()).resources:
                instance.process.stop(grace)

    @property
    def _current(self) -> Instance:
        return self._instances[0]

    def read(self, timeout: float) -> bytes:
        if not self._instances:
            self._start()
            self._resume()
        if self._request:
            self._serve()
        if self._host_cpus:
            self._move_vcpus()
        try:
            data = self._current.process.read(MOVE_SECONDS if self._host_cpus else timeout)
        except Error:
            if not self._withheld:
                raise
            data, self._withheld = self._withheld, None
            return data

        lines = self._cleaner.feed(data)
        for line in lines:
            if line.startswith(REQUEST):
                self._request = line.removeprefix(REQUEST)
        if self._withheld is None:
            return data
        self._withheld += data
        if not any(line.startswith(("# run:", "# result:")) for line in lines):
            return b""
        data, self._withheld = self._withheld, None
        return data

    def _start(self, incoming: Sequence[str] = (), descriptors: Sequence[int] = ()) -> None:
        """Starts a QEMU with its CPUs stopped."""
        resources, monitor = ExitStack(), Monitor()
        resources.callback(monitor.close)
        command = [*self._command, "-S", *monitor.arguments(), *incoming]
        inherited = [monitor.far_end.fileno(), *descriptors]
        process = resources.enter_context(Process(command, inherited=inherited))
        self._instances.append(Instance(process, monitor, resources))
        monitor.greet()

    def _resume(self) -> None:
        monitor = self._current.monitor
        self._threads = [cpu["thread-id"] for cpu in monitor.execute("query-cpus-fast")]
        monitor.execute("cont")

    def _move_vcpus(self) -> None:
        self._moves += 1
        for index, thread in enumerate(self._threads, self._moves):
            try:
                os.sched_setaffinity(thread, {self._host_cpus[index % len(self._host_cpus)]})
            except ProcessLookupError:
                return  # QEMU has ended, and its output says how
            except OSError as error:
                raise Error(f"cannot move a vCPU: {error.strerror}") from None

    def _serve(self) -> None:
        request, self._request = self._request, ""
        actions = {"pause": self._pause, "snapshot": self._snapshot, "live": self._migrate_live}
        if request in actions:
            actions[request]()
            self._current.process.write(YES)
        elif request == "was-reset":
            self._current.process.write(YES if self._was_reset else NO)
        elif request == "reset":
            self._reset()
        else:
            raise Error(f"the kernel asks for '{request}', which this pmutest cannot do")

    def _pause(self) -> None:
        self._current.monitor.execute("stop")
        time.sleep(PAUSE_SECONDS)
        self._resume()

    def _snapshot(self) -> None:
        """QEMU's own ways of writing to a file differ from release to release, so we write it."""
        near, far = socket.socketpair()
        near.settimeout(REPLY_SECONDS)
        with near, far, tempfile.NamedTemporaryFile(prefix="pmutest-snapshot.") as file:
            self._current.monitor.execute("stop")
            self._send_state(far)
            try:
                while data := near.recv(1 << 20):
                    file.write(data)
                file.flush()
            except OSError as error:
                raise Error(f"cannot save the snapshot: {error}") from None
            self._start(["-incoming", f"exec:cat {shlex.quote(file.name)}"])
            self._hand_over()

    def _migrate_live(self) -> None:
        near, far = socket.socketpair()
        with near, far:
            self._start(["-incoming", f"fd:{far.fileno()}"], [far.fileno()])
            far.close()
            self._send_state(near)
            self._hand_over()

    def _reset(self) -> None:
        monitor = self._current.monitor
        monitor.execute("system_reset")
        monitor.await_event("RESET")
        self._was_reset, self._withheld = True, None

    def _send_state(self, channel: socket.socket) -> None:
        monitor = self._current.monitor
        monitor.execute("migrate-set-parameters", None, **{"max-bandwidth": BANDWIDTH})
        monitor.execute("getfd", channel.fileno(), fdname="state")
        channel.close()
        monitor.execute("migrate", uri="fd:state")

    def _hand_over(self) -> None:
        try:
            for instance in self._instances:
                _await_migration(instance.monitor)
        except MonitorGone:
            raise Error("QEMU failed to restore the state that it had saved") from None
        with (source := self._instances.pop(0)).resources:
            source.process.kill()  # on SIGTERM it would print a line each time
        self._resume()


def _await_migration(monitor: Monitor) -> None:
    deadline = time.monotonic() + REPLY_SECONDS
    while (progress := monitor.execute("query-migrate")).get("status") != "completed":
        if progress.get("status") in ("failed", "cancelled"):
            raise Error(f"the migration failed: {progress.get('error-desc', 'no reason given')}")
        if time.monotonic() > deadline:
            raise Error(f"the migration did not end in {REPLY_SECONDS} s")
        time.sleep(POLL_SECONDS)
