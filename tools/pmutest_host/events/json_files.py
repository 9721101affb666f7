"""Reads the JSON event files of Intel, of Arm and of Linux's perf."""
import json
import re
from pathlib import Path
from typing import Any, Iterator

from ..encoding import Decoder
from ..errors import UsageError
from ..log import cpulist
from . import arm, map_file, x86
from .event_list import Event, EventList, LeftOut

Entry = dict[str, Any]

SIZE_LIMIT = 64 << 20
CORE_UNITS = {"": 0, "cpu": 0, "cpu_core": x86.BIG_CORE, "cpu_atom": x86.SMALL_CORE}
# Where each field goes in an x86 event select register.
X86_FIELDS = {"UMask": 8, "EdgeDetect": 18, "AnyThread": 21, "Invert": 23, "CounterMask": 24,
              "Equal": 36, "UMaskExt": 40}


def _text_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(SIZE_LIMIT + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > SIZE_LIMIT:
        raise UsageError(f"{path} is larger than the limit of {SIZE_LIMIT >> 20} MiB")
    return Decoder().decode(data, final=True)


def _load(path: Path) -> tuple[Entry, list[Entry]]:
    """What the file says of itself, and its events."""
    try:
        content = json.loads(_text_of(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not JSON: {error}") from None
    header = content if isinstance(content, dict) else {"Events": content}
    entries = header.get("Events", header.get("events"))
    return header, [entry for entry in entries if isinstance(entry, dict)] if isinstance(
        entries, list) else []


def _number(entry: Entry, key: str) -> int:
    """Of several values, as for the two offcore registers, the first."""
    text = str(entry.get(key) or 0).split(",")[0].strip().lower()
    if not re.fullmatch(r"0x[0-9a-f]{1,16}|[0-9]{1,19}", text):
        raise LeftOut(f"its {key} is not a number")
    return int(text, 16 if text.startswith("0x") else 10)


def _x86_counters(entry: Entry, code: int, cpus: list[str]) -> str:
    listed = str(entry.get("CounterHTOff", entry.get("Counter", "")))
    if re.fullmatch(r"[\d, ]+", listed):
        return cpulist.spell(cpulist.parse(listed))
    return x86.counters_for(code, x86.ZEN if cpus and cpus[0].startswith(x86.AMD) else None)


def _x86_event(name: str, entry: Entry, cpus: list[str], core: int) -> Event:
    number = _number(entry, "EventCode")
    code = number & 0xFF | number >> 8 << 32  # only AMD's numbers have more than eight bits
    for key, shift in X86_FIELDS.items():
        code |= _number(entry, key) << shift
    if code >> 64:
        raise LeftOut("its fields do not fit the select register")
    event = Event(name, code, _x86_counters(entry, code, cpus), core=core)
    if _number(entry, "MSRIndex"):
        event.msr = _number(entry, "MSRIndex"), _number(entry, "MSRValue")
    elif _number(entry, "Offcore"):
        raise LeftOut("it needs a value for its offcore response register")
    is_amd = cpus and cpus[0].startswith(x86.AMD)
    is_intel = cpus and not is_amd or "SampleAfterValue" in entry or "Counter" in entry
    return x86.finish_intel_event(event) if is_intel else event


def _event(name: str, entry: Entry, mapped: map_file.Mapped, is_x86: bool) -> Event:
    unit = str(entry.get("Unit", "")).lower()
    if unit not in CORE_UNITS:
        raise LeftOut("it is not an event of the core")
    if "ConfigCode" in entry:
        raise LeftOut("it is an event of firmware, not of a counter")
    if is_x86 and ("EventCode" in entry or "UMask" in entry):
        return _x86_event(f"{unit}/{name}" if CORE_UNITS[unit] else name, entry, mapped.cpus,
                          CORE_UNITS[unit] or mapped.core)
    for key in ("EventCode", "code"):
        if key in entry:
            return Event(name, _number(entry, key))
    raise LeftOut("it has no event code")


def _named_entries(entries: list[Entry], common: dict[str, Entry]) -> Iterator[tuple[str, Entry]]:
    """Linux's ArchStdEvent refers to an event that all CPUs of the architecture share."""
    for entry in entries:
        standard = str(entry.get("ArchStdEvent", ""))
        entry = {**common.get(standard.lower(), {}), **entry}
        name = entry.get("EventName") or entry.get("name") or entry.get("MetricName") or standard
        if name or isinstance(entry.get("code"), int):
            yield str(name or f"{entry['code']:#06x}"), entry


def _common_events(folder: Path) -> dict[str, Entry]:
    return {str(entry.get("EventName", entry.get("MetricName"))).lower(): entry
            for path in sorted(folder.glob("*.json")) for entry in _load(path)[1]}


def _cpus_without_map(path: Path, header: Entry) -> map_file.Mapped:
    if re.fullmatch(r"0x[0-9a-f]{5}", str(header.get("cpuid")), re.I):
        return map_file.Mapped([arm.glob(*divmod(int(header["cpuid"], 16), 0x1000))])
    if path.stem.startswith(("common_armv8", "common_armv9")):
        return map_file.Mapped([arm.ANY_CPU])
    if cpu := x86.cpu_named(path.stem.removesuffix("_core")) or x86.cpu_named(path.parent.name):
        return map_file.Mapped(x86.globs(cpu.vendor, cpu.family, cpu.models), cpu.core)
    return map_file.Mapped([])


def _add_file(found: EventList, path: Path, common: dict[str, Entry],
              mapped: map_file.Mapped) -> None:
    header, entries = _load(path)
    mapped = mapped if mapped.cpus else _cpus_without_map(path, header)
    if entries and found.cpus and mapped.cpus and found.cpus != mapped.cpus:
        raise UsageError(f"{path} is for another CPU than the files before it")
    found.cpus = found.cpus or mapped.cpus
    is_x86 = any(cpu.startswith((x86.INTEL, x86.AMD)) for cpu in mapped.cpus) or any(
        "UMask" in entry for entry in entries)
    for name, entry in _named_entries(entries, common):
        try:
            if "MetricExpr" in entry or "Formula" in entry:
                raise LeftOut("it is a metric, not an event")
            found.add(_event(name, entry, mapped, is_x86))
        except LeftOut as reason:
            found.leave_out(name, reason)


def read(sources: list[str]) -> EventList:
    """Each source is a file, or a folder with one CPU's files."""
    found = EventList(", ".join(Path(source).resolve().name for source in sources))
    for source in (Path(source).resolve() for source in sources):
        folder = map_file.folder_of(source)
        common = _common_events(folder) if folder else {}
        text = _text_of(folder / map_file.NAME) if folder else ""
        for path in sorted(source.glob("*.json")) if source.is_dir() else [source]:
            _add_file(found, path, common,
                      map_file.look_up(path, folder, text) if folder else map_file.Mapped([]))
    return found
