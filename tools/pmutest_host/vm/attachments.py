"""Scripts and event lists for the kernel, packed as the one initrd that every loader can pass."""
import os
import re
from typing import NamedTuple

from ..encoding import Decoder
from ..errors import UsageError

SIZE_LIMIT = 5 << 20  # the kernel's, which leaves room for UTF-16
REGULAR_FILE = 0o100644


class Attachment(NamedTuple):
    """The kernel decodes `data`, and its messages give `name` with the line numbers of `data`."""

    name: str
    data: bytes

    @classmethod
    def read(cls, path: str, kind: str) -> "Attachment":
        """`kind` is "script" or "events". The kernel would take any other file for options."""
        try:
            with open(path, "rb") as file:
                data = file.read(SIZE_LIMIT + 1)
        except OSError as error:
            raise UsageError(f"cannot read '{path}': {error.strerror}") from None
        if len(data) > SIZE_LIMIT:
            raise UsageError(f"{path} is too large: an attached file may hold 1 MiB of text")
        text = Decoder().decode(data, final=True).replace("\0", "")
        if not re.match(rf"(?i)(?:\s|#[^\r\n]*[\r\n])*pmutest\s+{kind}\b", text):
            raise UsageError(f"{path} does not begin with the line `pmutest {kind} 1`")
        return cls(os.path.basename(path), data)


def _member(name: bytes, data: bytes) -> bytes:
    fields = [0, REGULAR_FILE, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name) + 1, 0]
    head = b"070701" + b"".join(b"%08x" % field for field in fields) + name + b"\0"
    return head + bytes(-len(head) % 4) + data + bytes(-len(data) % 4)


def archive(attachments: list[Attachment]) -> bytes:
    """In cpio's "newc" format, which keeps each file's name, encoding and line numbers."""
    members = [_member(os.fsencode(name), data) for name, data in attachments]
    return b"".join([*members, _member(b"TRAILER!!!", b"")])
