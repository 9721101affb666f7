"""QEMU's control protocol, over a socket pair so that nothing else can reach the machine."""
import json
import socket
from typing import Any

from ..errors import Error

REPLY_SECONDS = 120


class MonitorGone(Error):
    def __init__(self) -> None:
        super().__init__("QEMU ended, or its monitor does not answer")


class Monitor:
    def __init__(self) -> None:
        self._socket, self.far_end = socket.socketpair()
        self._socket.settimeout(REPLY_SECONDS)
        self._replies = self._socket.makefile("rb")
        self._events: list[str] = []

    def arguments(self) -> list[str]:
        return ["-chardev", f"socket,id=pmutest-qmp,fd={self.far_end.fileno()}",
                "-mon", "chardev=pmutest-qmp,mode=control"]

    def greet(self) -> None:
        """Call once QEMU has inherited the far end."""
        self.far_end.close()
        self._receive()
        self.execute("qmp_capabilities")

    def execute(self, command: str, descriptor: int | None = None, **arguments: object) -> Any:
        request = json.dumps({"execute": command, "arguments": arguments}).encode()
        self._events.clear()
        try:
            if descriptor is None:
                self._socket.sendall(request)
            else:
                socket.send_fds(self._socket, [request], [descriptor])
        except OSError:
            raise MonitorGone() from None
        while "return" not in (reply := self._receive()):
            if "error" in reply:
                raise Error(f"QEMU refused {command}: {reply['error'].get('desc')}")
        return reply["return"]

    def await_event(self, name: str) -> None:
        """Of those since the latest command."""
        while name not in self._events:
            self._receive()

    def _receive(self) -> dict[str, Any]:
        try:
            message: dict[str, Any] = json.loads(self._replies.readline())
        except (OSError, ValueError):
            raise MonitorGone() from None
        if "event" in message:
            self._events.append(message["event"])
        return message

    def close(self) -> None:
        self._replies.close()
        self._socket.close()
        self.far_end.close()
