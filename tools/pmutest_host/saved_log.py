"""The file of --log: it is never one of the inputs, and never keeps an earlier run's verdict."""
import argparse
import glob
import os
import stat
from contextlib import contextmanager, suppress
from typing import Iterator, Sequence

from . import paths
from .errors import Error, UsageError
from .follow import ascii_line
from .log.parser import HEADER

NOT_STARTED = "the command ended before it reached the machine"
# Their values are no files, even where a file has that name.
PLAIN_FLAGS = ("--arch", "--accel", "--cpu", "--smp", "--baud", "--timeout", "--idle-timeout")
OWN_FILES = {paths.IMAGES: ("*.elf", "*.img", "*.efi", "*.bzImage"), paths.KNOWN_FAULTS: ("*.txt",)}


def _named_files(words: Sequence[str]) -> Iterator[str]:
    """Each word that may be a path, also inside --flag=PATH or QEMU's file=PATH,format=raw."""
    is_passed_on = False
    for word in words:
        is_passed_on |= word == "--"
        yield word
        if is_passed_on or word.startswith("--"):
            yield word.partition("=")[2]
            yield from (part.rpartition("=")[2] for part in word.split(","))


def _refuse_inputs(path: str, others: Sequence[str]) -> None:
    try:
        target = os.stat(path)
    except OSError:
        return
    own = [name for folder, patterns in OWN_FILES.items() for pattern in patterns
           for name in glob.glob(os.path.join(glob.escape(folder), pattern))]
    for name in (*_named_files(others), *own):
        with suppress(OSError):
            if os.path.samestat(os.stat(name), target):
                raise UsageError(f"--log {path} would overwrite the input {name}")
    if not stat.S_ISCHR(target.st_mode) and os.path.samestat(os.fstat(0), target):
        raise UsageError(f"--log {path} would overwrite standard input")


def _write_error(path: str, cause: str) -> None:
    try:
        with open(path, "w", encoding="ascii") as file:
            file.write(_error_text(cause))
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


def _error_text(cause: str) -> str:
    return f"{HEADER}\n{ascii_line(f'Bail out! {cause}')}\n"


@contextmanager
def replaced(words: Sequence[str]) -> Iterator[None]:
    """Makes the log say ERROR before anything can go wrong, even the rest of the command line."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for flag in ("--log", *PLAIN_FLAGS):
        parser.add_argument(flag, nargs="?")
    args, others = parser.parse_known_args(words)
    path = args.log
    if not path or not path.strip() or path == "-" or {"--dry-run", "--help", "-h"} & set(
            others[:others.index("--")] if "--" in others else others):
        yield
        return
    _refuse_inputs(path, others)
    # A pipe or a device keeps nothing, and must be opened only once.
    keeps = os.path.isfile(path) or not os.path.exists(path)
    if keeps:
        _write_error(path, NOT_STARTED)
    try:
        yield
    except Error as error:
        if keeps and os.path.getsize(path) in (0, len(_error_text(NOT_STARTED))):
            _write_error(path, str(error))
        raise
