"""Many machines' reports, grouped by CPU, microcode and outcome."""
import os
import sys
from dataclasses import dataclass, field
from typing import Iterator, NamedTuple

from . import xfail
from .errors import Error, UsageError
from .log.reader import read_log
from .log.report import EXIT_CODES, Report
from .text import some

WORST_FIRST = ("ERROR", "FAIL", "NO-PMU", "PASS", "MODEL-PASS")


class Kind(NamedTuple):
    """What the machines of one group share."""

    cpu: str
    microcode: str
    verdict: str
    cause: str
    failed: tuple[str, ...]
    skipped: tuple[str, ...]
    ran: frozenset[str]
    pmus: tuple[str, ...]


@dataclass
class Group:
    kind: Kind
    machines: list[str] = field(default_factory=list)
    oddities: list[str] = field(default_factory=list)  # how it differs from its CPU's usual group

    def outcome(self) -> str:
        why = self.kind.cause or some(self.kind.failed)
        return f"{self.kind.verdict}: {why}" if why else self.kind.verdict


@dataclass
class Fleet:
    groups: list[Group]

    @property
    def verdict(self) -> str:
        return min((group.kind.verdict for group in self.groups), key=WORST_FIRST.index)

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    def counts(self) -> dict[str, int]:
        counts = dict.fromkeys(WORST_FIRST, 0)
        for group in self.groups:
            counts[group.kind.verdict] += len(group.machines)
        return {verdict: number for verdict, number in counts.items() if number}

    def counts_text(self) -> str:
        return ", ".join(f"{number} {verdict}" for verdict, number in self.counts().items())


def _kind_of(report: Report) -> Kind:
    def names(*outcomes: str) -> tuple[str, ...]:
        return tuple(sorted(sys.intern(result.name) for result in report.having(*outcomes)))

    pmus = {" ".join([pmu.name, *map("=".join, pmu.features.items())]) for pmu in report.pmus()}
    return Kind(report.first("cpu") or "unknown CPU", report.first("microcode") or "unknown",
                report.verdict, report.cause, names("fail"), names("skip"),
                frozenset(names("pass", "unexpected-pass", "known", "fail")), tuple(sorted(pmus)))


def _differences(odd: Kind, usual: Kind) -> Iterator[str]:
    if odd.verdict != usual.verdict:
        yield f"{odd.verdict}, not {usual.verdict}"
    if odd.microcode != usual.microcode:
        yield f"microcode {odd.microcode}, not {usual.microcode}"
    if odd.verdict == "ERROR":
        yield odd.cause
        return
    if odd.pmus != usual.pmus:
        yield f"has {'; '.join(odd.pmus) or 'no PMU'}, not {'; '.join(usual.pmus) or 'none'}"
    for verb, names in (("fails", set(odd.failed) - set(usual.failed)),
                        ("does not fail", (set(usual.failed) - set(odd.failed)) & odd.ran),
                        ("does not run", usual.ran - odd.ran), ("also runs", odd.ran - usual.ran)):
        if names:
            yield f"{verb} {some(sorted(names), 3)}"


def _logs_in(folder: str) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise UsageError(f"cannot read {error.filename}: {error.strerror}")

    # Standard output may be redirected into the folder.
    output = os.fstat(sys.stdout.fileno())
    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(files):
            path = os.path.join(parent, name)
            if not name.startswith(".") and os.path.isfile(path):
                if not os.path.samestat(os.stat(path), output):
                    yield path


def read_fleet(folder: str, expected: list[xfail.Expectation], boot: int | None) -> Fleet:
    groups: dict[Kind, Group] = {}
    for path in _logs_in(folder):
        try:
            report = read_log(path, boot)
        except Error as error:
            report = Report(cause=str(error))
        xfail.apply(report, expected)
        kind = _kind_of(report)
        groups.setdefault(kind, Group(kind)).machines.append(os.path.relpath(path, folder))
    if not groups:
        raise Error(f"{folder} holds no logs")

    ordered = sorted(groups.values(), key=lambda group: (
        group.kind.cpu, group.kind.verdict == "ERROR", -len(group.machines),
        -WORST_FIRST.index(group.kind.verdict)))
    usual: dict[str, Kind] = {}
    for group in ordered:
        kind = group.kind
        group.oddities = list(_differences(kind, usual.setdefault(kind.cpu, kind)))
    return Fleet(ordered)
