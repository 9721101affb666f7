"""Says what a test checks, where it is known to fail, and how to run it alone."""
import argparse
import difflib
import os
import shlex

from .. import arguments, catalogue, paths, xfail
from ..errors import UsageError
from ..log.reader import read_log
from ..log.report import Report
from ..options import glob_matches
from ..text import printable

# Without these words, such a test is left out or skipped. The first match counts.
NEEDS = {
    "*.migrate.*": "--migrate",
    "*.soak.*": "stretch=10",
    "*.event.*": "event=CODE",
    "*.isolate.siblings": "--smp 2,threads=2",
    "*.isolate.*": "--smp 2",
    "kernel.require.uses": "require=counting 'run=*'",
    "kernel.require.*": "require=cpus:1",
    "kernel.runner.drill": "drill=fail",
    "armv8.el2.*": "-- -M virtualization=on",
    "armv8.entry.hpmn": "-- -M virtualization=on",
}


def describe(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("test", metavar="TEST",
                        help="a name such as intel.count.instructions, its end, or a glob")
    parser.add_argument("--log", metavar="LOG", help="also show what this log says of the test")
    arguments.add_machine(parser)


def _choose(wanted: str, rules: dict[str, str]) -> list[str]:
    for glob in (wanted, f"*.{wanted}"):
        if names := [name for name in rules if glob_matches(glob, name)]:
            return names
    close = difflib.get_close_matches(wanted, rules)
    raise UsageError(f"there is no test {wanted}; " + (
        f"did you mean {' or '.join(close)}?" if close else "pmutest list shows them all"))


def _known_faults(name: str) -> list[str]:
    reasons = {os.path.basename(path).removesuffix(".txt"):
               xfail.reason_for(name, xfail.load([path])) for path in xfail.shipped_lists()}
    return [f"known to fail on {machine}: {why}" for machine, why in reasons.items() if why]


def _from_log(name: str, report: Report) -> list[str]:
    result = report.results.get(name)
    if result is None:
        return ["in the log: absent"]
    lines = result.detail_lines() + report.finding_lines(name)
    return [f"in the log: {result.outcome} {result.reason}".rstrip(),
            *(f"  {line}" for line in lines)]


def _command(name: str) -> str:
    pmu = name.partition(".")[0]
    flags = ["pmu=model"] if pmu == "model" else ["--arch", "aarch64"] if pmu == "armv8" else []
    needs = next((NEEDS[glob] for glob in NEEDS if glob_matches(glob, name)), "").split()
    return f"{paths.own_name()} run {shlex.join([*flags, f'run={name}', *needs])}"


def execute(args: argparse.Namespace) -> int:
    report = read_log(args.log) if args.log else None
    if report:
        xfail.apply(report, [])
    rules = catalogue.load(args, "test")
    names = _choose(args.test, rules)
    for name in [name for name in names if report and name in report.results] or names:
        lines = [f"rule: {rules[name]}", *_known_faults(name),
                 *(_from_log(name, report) if report else ()), f"run it alone: {_command(name)}"]
        print(name, *map(printable, lines), sep="\n  ")
    return 0
