"""What changed between two reports of one machine."""
from typing import Iterator, NamedTuple

from . import measurements
from .log import cpulist
from .log.report import FAILING, PASSING, Report, Result
from .text import count, some

REGRESSIONS = ("New failures", "Failing more widely", "Stopped running", "Lost capabilities",
               "Worse events", "Worse verdict", "Missing machine")
WARNINGS = ("Failing, and not run before", "Worse measurements", "New deviations",
            "New workarounds")
OTHER_CHANGES = (*WARNINGS, "Fixed", "Unexpected passes", "New known failures", "Still failing",
                 "Started running", "Deviations that are gone", "Workarounds that are gone",
                 "Changed events", "Better measurements", "Changed capabilities",
                 "Changed machine", "New machine", "Other boots")
MACHINE_KEYS = ("build", "machine", "loader", "cpu", "microcode", "hypervisor", "cpus", "options")
HOST_KEYS = ("qemu", "accel", "kernel", "kvm")


class Change(NamedTuple):
    kind: str
    text: str


class Comparison(NamedTuple):
    machine: str
    old: str  # the verdicts
    new: str
    changes: list[Change]
    error: str = ""  # why the two cannot be compared
    dates: str = ""

    def by_kind(self) -> dict[str, list[str]]:
        """With the regressions first."""
        texts: dict[str, list[str]] = {kind: [] for kind in REGRESSIONS + OTHER_CHANGES}
        for kind, text in self.changes:
            texts[kind].append(text)
        return {kind: each for kind, each in texts.items() if each}

    @property
    def regressions(self) -> int:
        return sum(change.kind in REGRESSIONS for change in self.changes)

    @property
    def exit_code(self) -> int:
        return 4 if self.error else 1 if self.regressions else 0

    def outcome(self) -> str:
        if self.error:
            return f"{self.old} -> {self.new}: {self.error}"
        text = (count(self.regressions, "regression") if self.regressions else
                "no regression" if self.changes else "no change")
        if worse := self.by_kind().get("Worse measurements"):
            text += f"; {count(len(worse), 'measurement')} far worse"
        return f"{self.old} -> {self.new}: {text}"


def _has_spread(old: Result, new: Result) -> bool:
    """Only CPUs and counters that passed before count, not those that were added."""
    for what in ("CPU", "counter"):
        was, now = old.extent(what), new.extent(what)
        if was.failed and (now.failed & was.ran).bit_count() > was.failed.bit_count():
            return True
    return False


def _test_changes(old: Result | None, new: Result | None) -> Iterator[Change]:
    before = old.outcome if old else "skip"
    if new is None or new.outcome == "skip":
        if before != "skip":
            yield Change("Stopped running", new.reason if new else "not in the report")
    elif old and before in FAILING and new.outcome in FAILING and _has_spread(old, new):
        yield Change("Failing more widely", f"{old.where()} -> {new.where()}")
    elif new.outcome == "fail":
        yield Change("Still failing" if before in FAILING else "New failures" if before in PASSING
                     else "Failing, and not run before", new.headline())
    elif new.outcome == "known":
        if before not in FAILING:
            yield Change("New known failures", new.reason)
    elif before not in PASSING:
        yield Change("Fixed" if before in FAILING else "Started running", "")
    if new and new.outcome == "unexpected-pass":
        yield Change("Unexpected passes", f"listed as: {new.reason}")


def _folded_test_changes(old: Report, new: Report) -> Iterator[Change]:
    """A failure that changed as its cause did is named on its cause's line."""
    changes = {name: list(_test_changes(old.results.get(name), new.results.get(name)))
               for name in old.results | new.results}
    endings = {}
    for cause, followers in new.faults() + new.faults("known"):
        kinds = [change.kind for change in changes[cause.name]]
        folded = []
        for name in (follower.name for follower in followers):
            endings[name] = f" (follows {cause.name})"
            if kinds and [change.kind for change in changes[name]] == kinds:
                folded.append(name)
                del changes[name]
        if folded:
            endings[cause.name] = f"; followed by {some(folded, 3)}"
    for name, each in changes.items():
        for kind, text in each:
            yield Change(kind, (f"{name}: {text}" if text else name) + endings.get(name, ""))


def _deviation_changes(old: Report, new: Report) -> Iterator[Change]:
    before, after = old.deviations(), new.deviations()
    for name, texts in after.items():
        if name not in before:
            yield Change("New deviations", f"{name}: {texts[0]}")
    for name in before:
        if name not in after and name in new.results and new.results[name].outcome in PASSING:
            yield Change("Deviations that are gone", name)
    for kind, one, other in (("New workarounds", new, old),
                             ("Workarounds that are gone", old, new)):
        yield from (Change(kind, text) for text in dict.fromkeys(one.all("workaround"))
                    if text not in other.all("workaround"))


def _event_changes(old: Report, new: Report) -> Iterator[Change]:
    """A rare event may be noisy in one boot and silent in the next, so that is no regression."""
    for pmu, events in old.events.items():
        now = new.events.get(pmu, {})
        for name, event in events.items():
            later = now.get(name, event)
            was, kind = event.kind, later.kind
            if kind != was:
                worse = was == "exact" or (kind == "faulty" and was != "untested")
                yield Change("Worse events" if worse else "Changed events",
                             f"{pmu}: {name}: {was} -> {kind}")
            elif later.exact_count() != event.exact_count():
                yield Change("Changed events",
                             f"{pmu}: {name}: {event.exact_count()} -> {later.exact_count()}")
        if absent := [name for name in events if name not in now]:
            yield Change("Changed events", f"{pmu}: no longer in the report: {some(absent)}")


def _measurement_changes(old: Report, new: Report) -> Iterator[Change]:
    before = measurements.of(old)
    for title, now in measurements.of(new).items():
        was = before.get(title, now)
        rose = measurements.is_far_above(now, was)
        if rose or measurements.is_far_above(was, now):
            yield Change("Better measurements" if rose == now.is_rate else "Worse measurements",
                         f"{title}: {was.text} -> {now.text}")


def _features(report: Report) -> dict[str, dict[str, list[str]]]:
    """By PMU and feature, the value in each group of CPUs."""
    found: dict[str, dict[str, list[str]]] = {}
    for pmu in report.pmus():
        features = found.setdefault(pmu.name, {})
        for feature, value in pmu.features.items():
            features.setdefault(feature, []).append(value)
    return found


def _least(values: list[str]) -> int:
    return min((int(value) if value.isdigit() else 1 for value in values), default=0)


def _capability_changes(old: Report, new: Report) -> Iterator[Change]:
    def change(lost: bool, text: str) -> Change:
        return Change("Lost capabilities" if lost else "Changed capabilities", text)

    before, after = _features(old), _features(new)
    for pmu in before | after:
        if pmu not in before or pmu not in after:
            yield change(pmu in before, f"{pmu}: the PMU is {'gone' if pmu in before else 'new'}")
            continue
        for feature in before[pmu] | after[pmu]:
            was, now = (sorted(set(side[pmu].get(feature, []))) for side in (before, after))
            if was != now:
                yield change(_least(now) < _least(was), f"{pmu}: {feature}: "
                             f"{'/'.join(was) or 'absent'} -> {'/'.join(now) or 'absent'}")

    uses = old.uses()
    for use, (answer, _) in new.uses().items():
        if use in uses and uses[use][0] != answer:
            yield change(False, f"{use}: {uses[use][0]} -> {answer}")


def _machine_changes(old: Report, new: Report) -> Iterator[Change]:
    pairs = [(key, old.first(key), new.first(key)) for key in MACHINE_KEYS]
    pairs += [(key, old.identity().get(key, ""), new.identity().get(key, ""))
              for key in old.identity() | new.identity()]
    pairs += [(f"host {key}", " ".join(old.host(key)), " ".join(new.host(key)))
              for key in HOST_KEYS]
    for key, was, now in pairs:
        if was != now:
            fewer = key == "cpus" and (cpulist.parse(now).bit_count()
                                       < cpulist.parse(was).bit_count())
            yield Change("Lost capabilities" if fewer else "Changed machine",
                         f"{key}: {was or 'absent'} -> {now or 'absent'}")


def compare(machine: str, old: Report, new: Report) -> Comparison:
    sides = (("old", old), ("new", new))
    for side, report in sides:
        if report.verdict == "ERROR":
            return Comparison(machine, old.verdict, new.verdict, [],
                              f"the {side} log cannot be compared: ERROR: {report.cause}")
    changes = [*_folded_test_changes(old, new), *_deviation_changes(old, new),
               *_event_changes(old, new), *_measurement_changes(old, new),
               *_capability_changes(old, new), *_machine_changes(old, new),
               *(Change("Other boots", f"in the {side} log: {text}") for side, report in sides
                 for text in report.other_boots)]
    dates = " -> ".join(report.date().replace("T", " ") or "no date" for _, report in sides)
    comparison = Comparison(machine, old.verdict, new.verdict, changes, dates=dates)
    lost_pass = new.verdict != "PASS" if old.verdict == "PASS" else new.exit_code > old.exit_code
    if lost_pass and not comparison.regressions:
        changes.append(Change("Worse verdict", f"{old.verdict} -> {new.verdict}"))
    return comparison
