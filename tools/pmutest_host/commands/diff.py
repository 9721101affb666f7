"""Shows what changed between two logs. Exits 1 on a regression, and 4 if either is in ERROR."""
import argparse
import sys
from typing import Iterator, NamedTuple

from .. import arguments, xfail
from ..errors import Error, UsageError
from ..log import cpulist
from ..log.reader import read_log
from ..log.report import FAILING, PASSING, Report, Result
from ..text import count, paint, printable

REGRESSIONS = ("New failures", "Stopped running", "Lost capabilities")
OTHER_CHANGES = ("Fixed", "Unexpected passes", "New known failures", "Still failing",
                 "Started running", "Changed capabilities", "Changed machine")
MACHINE_KEYS = ("build", "machine", "loader", "cpu", "microcode", "hypervisor", "cpus", "options")
HOST_KEYS = ("qemu", "accel", "kernel", "kvm")


class Change(NamedTuple):
    kind: str
    text: str


def describe(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="the earlier log")
    parser.add_argument("new", metavar="NEW", help="the later log")
    arguments.add_xfail(parser)


def _test_changes(name: str, old: Result | None, new: Result | None) -> Iterator[Change]:
    before = old.outcome if old else "skip"
    if new is None or new.outcome == "skip":
        if before != "skip":
            yield Change("Stopped running", f"{name}: {new.reason if new else 'not in the report'}")
    elif new.outcome == "fail":
        yield Change("Still failing" if before in FAILING else "New failures",
                     f"{name}: {new.headline()}")
    elif new.outcome == "known":
        if before not in FAILING:
            yield Change("New known failures", f"{name}: {new.reason}")
    elif before not in PASSING:
        yield Change("Fixed" if before in FAILING else "Started running", name)
    if new and new.outcome == "unexpected-pass":
        yield Change("Unexpected passes", f"{name}: listed as: {new.reason}")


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
    pairs += [(f"host {key}", " ".join(old.host(key)), " ".join(new.host(key)))
              for key in HOST_KEYS]
    for key, was, now in pairs:
        if was != now:
            fewer = key == "cpus" and (cpulist.parse(now).bit_count()
                                       < cpulist.parse(was).bit_count())
            yield Change("Lost capabilities" if fewer else "Changed machine",
                         f"{key}: {was or 'absent'} -> {now or 'absent'}")


def compare(old: Report, new: Report) -> list[Change]:
    tests = (change for name in old.results | new.results
             for change in _test_changes(name, old.results.get(name), new.results.get(name)))
    return [*tests, *_capability_changes(old, new), *_machine_changes(old, new)]


def _read(path: str, expected: list[xfail.Expectation]) -> Report:
    report = read_log(path)
    xfail.apply(report, expected)
    if report.verdict == "ERROR":
        raise Error(f"{path} cannot be compared: ERROR: {report.cause}")
    return report


def execute(args: argparse.Namespace) -> int:
    if args.old == args.new == "-":
        raise UsageError("only one of the two logs can be standard input")
    expected = xfail.load(args.xfail)
    old, new = _read(args.old, expected), _read(args.new, expected)
    changes = compare(old, new)
    for kind in REGRESSIONS + OTHER_CHANGES:
        if texts := [printable(change.text) for change in changes if change.kind == kind]:
            colour = "red" if kind in REGRESSIONS else "bold"
            print(paint(sys.stdout, colour, f"{kind} ({len(texts)}):"), *texts, sep="\n  ")
    regressions = sum(change.kind in REGRESSIONS for change in changes)
    print(f"{old.verdict} -> {new.verdict}:",
          count(regressions, "regression") if regressions else
          "no regression" if changes else "no change")
    return 1 if regressions else 0
