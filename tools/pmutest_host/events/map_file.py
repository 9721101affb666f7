"""Finds the CPUs of a JSON event file in the mapfile.csv of Linux's perf or of Intel's lists."""
import re
from pathlib import Path
from typing import NamedTuple

from ..errors import UsageError
from . import arm, x86

NAME = "mapfile.csv"
LEVELS = 4  # how far above an event file the map may lie
X86_FAMILIES = range(0x20)


class Mapped(NamedTuple):
    cpus: list[str]
    core: int = 0


def folder_of(source: Path) -> Path | None:
    """The folder with the map, which in Linux also has the architecture's common events."""
    return next((folder for folder in (source, *source.parents)[:LEVELS]
                 if (folder / NAME).is_file()), None)


def _x86_models(pattern: str) -> set[tuple[str, int, int]]:
    """A row may go on to name steppings, which a list does not tell apart."""
    vendor = pattern.partition("-")[0]
    matcher = re.compile(pattern.replace("[:xdigit:]", "0-9A-F"))
    return {(vendor, family, model) for family in X86_FAMILIES
            if pattern.startswith(f"{vendor}-{family}-") for model in range(256)
            if any(matcher.fullmatch(f"{vendor}-{family}-{model:X}{stepping}")
                   for stepping in ("", "-0", "-F"))}


def _other_globs(pattern: str) -> list[str]:
    if re.fullmatch(r"0x[0-9a-f]{16}", pattern, re.I):
        midr = int(pattern, 16)
        return [arm.glob(midr >> 24 & 0xFF, midr >> 4 & 0xFFF)]
    # A set of digits, such as [1-6], becomes any one digit.
    pattern = re.sub(r"\[[0-9a-f-]+\]", "?", pattern.lower())
    if ids := re.match(r"(0x[0-9a-f]+)-(0x[0-9a-f?]+-)?", pattern):
        return [f"*mvendorid {ids[1]} *" + (f"marchid {ids[2][:-1]} *" if ids[2] else "")]
    return []


def look_up(source: Path, folder: Path, text: str) -> Mapped:
    """`text` is the map in `folder`."""
    cpus: list[str] = []
    taken: set[tuple[str, int, int]] = set()
    core = 0
    for number, line in enumerate(text.splitlines(), 1):
        pattern, _, path, *rest = [cell.strip() for cell in f"{line},,".split(",")]
        if line.startswith("#") or not path:
            continue
        ours = folder / path.lstrip("/") in (source, source.parent)
        if not pattern.startswith((x86.INTEL, x86.AMD)):
            cpus += _other_globs(pattern) if ours else []
            continue
        try:
            models = _x86_models(pattern)
        except re.error as error:
            raise UsageError(f"{folder / NAME}:{number}: {error}") from None
        # Linux's rows for AMD overlap, and the first one holds.
        if pattern.startswith(x86.AMD):
            models -= taken
            taken |= models
        if ours:
            for vendor, family in sorted({model[:2] for model in models}):
                cpus += x86.globs(vendor, family, (model for _, _, model in models))
            if len(rest) > 1 and rest[1].startswith("0x"):
                core = int(rest[1], 16)
    return Mapped(list(dict.fromkeys(cpus)), core)
