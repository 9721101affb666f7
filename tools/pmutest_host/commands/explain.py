"""Says what a test checks, where it is known to fail, and how to run it alone."""
import argparse
import difflib
import os
from typing import TypeGuard

from .. import arguments, bug_report, catalogue, rerun, xfail
from ..errors import UsageError
from ..log.reader import read_log
from ..log.report import FAILING, Report, Result
from ..options import glob_matches
from ..text import printable


def describe(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("test", metavar="TEST",
                        help="a name such as intel.count.instructions, its end, or a glob")
    parser.add_argument("--log", metavar="LOG",
                        help="also show what this log says; for a failure, as a bug report")
    parser.add_argument("--boot", type=arguments.positive, metavar="N",
                        help="which boot of the log to read, counting from 1 (default: the last)")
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


def _warn_of_damage(report: Report) -> None:
    if not report.intact:
        print(f"The log is damaged, so what follows may be incomplete: {printable(report.cause)}\n")
    for remark in report.remarks:
        print(f"{printable(remark)}\n")


def _is_reportable(result: Result | None) -> TypeGuard[Result]:
    return result is not None and result.outcome in FAILING


def _print(name: str, rule: str, report: Report | None) -> None:
    if report and _is_reportable(result := report.results.get(name)):
        lines = bug_report.lines(report, result)
        if known := _known_faults(name):
            lines += ["", *known]
        print(*map(printable, lines), "", sep="\n")
        return
    command = rerun.command_from_log(name, report) if report else rerun.command(name)
    lines = [f"rule: {rule}", *_known_faults(name), *(_from_log(name, report) if report else ()),
             f"run it alone: {command}"]
    print(*map(printable, [name, *lines]), sep="\n  ")


def execute(args: argparse.Namespace) -> int:
    report = read_log(args.log, args.boot) if args.log else None
    rules: dict[str, str] = {}
    if report:
        xfail.apply(report, [])
        _warn_of_damage(report)
        rules = {result.name: "" for result in report.having(*FAILING)}
    # A failure brings its own rule, so its report needs no QEMU, and no kernel that has the test.
    if args.test not in rules:
        rules |= catalogue.load(args, "test")
    names = _choose(args.test, rules)
    for name in [name for name in names if report and name in report.results] or names:
        _print(name, rules[name], report)
    return 0
