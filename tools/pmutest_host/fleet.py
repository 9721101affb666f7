"""Many machines' reports, grouped by what differs between them."""
import sys
from collections import Counter
from dataclasses import dataclass, field
from typing import Iterable, Iterator, NamedTuple

from . import measurements, peers
from .log import cpulist
from .log.report import EXIT_CODES, FAILING, Fault, Report, Result
from .text import count, some

WORST_FIRST = ("ERROR", "FAIL", "NO-PMU", "PASS", "MODEL-PASS")
FAULTS_KEPT = 8  # of each machine, with their values and registers
DESCRIBING_KEYS = ("date", "cpu", "microcode", "cpus", "options", "pmu", "entry", "workaround",
                   "use")
# A CPU model is odd if the commonest one is this many times as common.
RARE_CPU = 5


class Kind(NamedTuple):
    """What the machines of one group share."""

    cpu: str
    microcode: str
    firmware: str
    verdict: str
    cause: str
    cpus: int
    failed: tuple[str, ...]
    known: tuple[str, ...]
    extents: tuple[tuple[str, str], ...]  # how widely each of those failed
    skipped: tuple[str, ...]
    ran: frozenset[str]
    pmus: tuple[str, ...]
    deviating: tuple[str, ...]
    workarounds: tuple[str, ...]
    other_boots: tuple[str, ...]


@dataclass(slots=True)
class Machine:
    log: str
    identity: dict[str, str]
    label: str
    date: str
    kind: Kind
    description: list[tuple[str, str]]
    faults: list[Fault]
    measured: dict[str, measurements.Measurement]
    events: peers.Events


@dataclass
class Group:
    kind: Kind
    members: list[Machine] = field(default_factory=list)
    oddities: list[str] = field(default_factory=list)  # how it differs from its CPU's usual group
    differs_only_in_version: bool = False
    may_differ_by_luck: bool = False

    @property
    def machines(self) -> list[str]:
        return [machine.log for machine in self.members]

    def labels(self) -> list[str]:
        return [machine.label for machine in self.members]

    def outcome(self) -> str:
        kind = self.kind
        why = kind.cause or some(kind.failed)
        if not why and kind.known:
            why = count(len(kind.known), "known failure")
        return f"{kind.verdict}: {why}" if why else kind.verdict


@dataclass
class Fleet:
    groups: list[Group]

    @property
    def verdict(self) -> str:
        return min((group.kind.verdict for group in self.groups), key=WORST_FIRST.index)

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    def odd_groups(self) -> list[Group]:
        return [group for group in self.groups if group.oddities]

    def counts(self) -> dict[str, int]:
        counts = dict.fromkeys(WORST_FIRST, 0)
        for group in self.groups:
            counts[group.kind.verdict] += len(group.members)
        return {verdict: number for verdict, number in counts.items() if number}

    def counts_text(self) -> str:
        counts = self.counts()
        return f"{count(sum(counts.values()), 'machine')}: " + ", ".join(
            f"{number} {verdict}" for verdict, number in counts.items())

    def dates(self) -> str:
        days = sorted({machine.date[:10] for group in self.groups for machine in group.members
                       if machine.date})
        return " to ".join(dict.fromkeys(days[:1] + days[-1:]))


def _extent(result: Result) -> str:
    """Only how many failed, so that machines with one dead counter each are alike."""
    extents = {what: result.extent(what) for what in ("CPU", "counter")}
    return ", ".join(f"every {what}" if failed == ran and ran.bit_count() > 1
                     else count(failed.bit_count(), what)
                     for what, (failed, ran) in extents.items() if failed)


def _kind_of(report: Report) -> Kind:
    def names(*outcomes: str) -> tuple[str, ...]:
        return tuple(sorted(sys.intern(result.name) for result in report.having(*outcomes)))

    pmus = {" ".join([pmu.name, *map("=".join, pmu.features.items())]) for pmu in report.pmus()}
    return Kind(
        report.first("cpu") or "unknown CPU", report.first("microcode") or "unknown",
        report.identity().get("firmware", "unknown"), report.verdict, report.cause,
        cpulist.parse(report.first("cpus")).bit_count(), names("fail"), names("known"),
        tuple(sorted((result.name, _extent(result)) for result in report.having(*FAILING))),
        names("skip"), frozenset(names("pass", "unexpected-pass", *FAILING)), tuple(sorted(pmus)),
        tuple(sorted(report.deviations())), tuple(sorted(set(report.all("workaround")))),
        tuple(report.other_boots))


def _new_and_gone(odd: Iterable[str], usual: Iterable[str], new: str, gone: str,
                  among: frozenset[str] | None = None) -> Iterator[str]:
    missing = set(usual) - set(odd)
    for verb, names in ((new, set(odd) - set(usual)), (gone, missing & (among or missing))):
        if names:
            yield f"{verb} {some(sorted(names), 3)}"


def _own_features(kind: Kind, other: Kind) -> str:
    """Its PMUs that differ from the other's, with only the features that do."""
    texts = []
    for name, *features in (pmu.split(" ") for pmu in kind.pmus if pmu not in other.pmus):
        shared = {word for pmu in other.pmus if pmu.startswith(f"{name} ") for word in pmu.split()}
        texts.append(" ".join([name, *([word for word in features if word not in shared]
                                       or features)]))
    return "; ".join(texts) or ("no further PMU" if kind.pmus else "no PMU")


def _differences(odd: Kind, usual: Kind) -> Iterator[str]:
    if odd.cpus != usual.cpus:
        yield f"{count(odd.cpus, 'CPU')}, not {usual.cpus}"
    if odd.pmus != usual.pmus:
        yield f"has {_own_features(odd, usual)}, not {_own_features(usual, odd)}"
    extents, usual_extents = dict(odd.extents), dict(usual.extents)
    yield from _new_and_gone(extents, usual_extents, "fails", "does not fail", odd.ran)
    wider = [f"{name} on {extent}, not on {usual_extents[name]}" for name, extent in odd.extents
             if usual_extents.get(name, extent) != extent]
    if wider:
        yield f"fails {wider[0]}" + (f" (and {len(wider) - 1} more tests)" if wider[1:] else "")
    yield from _new_and_gone(odd.ran, usual.ran, "also runs", "does not run")
    yield from _new_and_gone(odd.deviating, usual.deviating, "deviates in", "does not deviate in",
                             odd.ran)
    yield from _new_and_gone(odd.workarounds, usual.workarounds, "needs the workaround",
                             "does not need the workaround")


def _find_oddities(group: Group, usual: Kind, own: list[str]) -> None:
    kind = group.kind
    found = [f"{kind.verdict}, not {usual.verdict}"] if kind.verdict != usual.verdict else []
    found += [kind.cause] if kind.verdict == "ERROR" else [*_differences(kind, usual), *own]
    found += [text.rstrip(".") for text in kind.other_boots if text[1:-1] not in kind.cause]
    group.differs_only_in_version = not found
    group.may_differ_by_luck = all(text in own and "noisy" in text for text in found)
    versions = (("microcode", kind.microcode, usual.microcode),
                ("firmware", kind.firmware, usual.firmware))
    group.oddities = found + [f"{what} {has}, not {others}" for what, has, others in versions
                              if has != others]


def _groups_of_one_cpu(machines: list[Machine], cpu_oddity: list[str]) -> list[Group]:
    groups: dict[tuple[Kind, tuple[str, ...]], tuple[Group, list[str]]] = {}
    for machine, events, medians in zip(
            machines, peers.odd_events([machine.events for machine in machines]),
            peers.odd_measurements([machine.measured for machine in machines])):
        values = [f"{title}: {machine.measured[title].text}, not {median.text}"
                  for title, median in medians.items()]
        own = [*cpu_oddity, *(some(texts, 3) for texts in (events, values) if texts)]
        group, _ = groups.setdefault((machine.kind, (*events, *medians)),
                                     (Group(machine.kind), own))
        group.members.append(machine)
    sizes = Counter(machine.kind for machine in machines)
    usual = min(sizes, key=lambda kind: (kind.verdict == "ERROR", -sizes[kind],
                                         -WORST_FIRST.index(kind.verdict), len(kind.extents),
                                         -kind.cpus))
    for group, own in groups.values():
        _find_oddities(group, usual, own)
    return [group for group, _ in groups.values()]


def _oddest_first(group: Group) -> tuple[object, ...]:
    kind = group.kind
    if not group.oddities:
        return True, kind.cpu, -len(group.members)
    return (False, group.differs_only_in_version, len(group.members),
            group.may_differ_by_luck, WORST_FIRST.index(kind.verdict), -len(kind.extents))


def gather(reports: Iterable[tuple[str, Report]]) -> Fleet:
    """Takes each log's name and report, and keeps little of each."""
    by_cpu: dict[str, list[Machine]] = {}
    kinds: dict[Kind, Kind] = {}
    event_names: dict[tuple[str, ...], tuple[str, ...]] = {}
    for log, report in reports:
        kind, events, identity = _kind_of(report), peers.events_of(report), report.identity()
        by_cpu.setdefault(kind.cpu, []).append(Machine(
            log, identity, f"{log} ({report.machine()})" if identity else log, report.date(),
            kinds.setdefault(kind, kind),
            [(key, sys.intern(text)) for key in DESCRIBING_KEYS for text in report.all(key)],
            [Fault(cause, [Result(sys.intern(each.name), each.outcome) for each in followers])
             for cause, followers in (report.faults() + report.faults("known"))[:FAULTS_KEPT]],
            measurements.of(report),
            events._replace(names=event_names.setdefault(events.names, events.names))))

    commonest = max(by_cpu, key=lambda cpu: (cpu != "unknown CPU", len(by_cpu[cpu])))
    most = len(by_cpu[commonest])
    groups = []
    for cpu, machines in by_cpu.items():
        is_rare = len(machines) * RARE_CPU <= most or len(machines) == 1 < most
        groups += _groups_of_one_cpu(machines, [f"CPU {cpu}, not {commonest}"] if is_rare else [])
    return Fleet(sorted(groups, key=_oddest_first))
