"""The few plain lines that end a live report."""
import argparse
import shlex
import sys
from typing import Sequence

from . import paths
from .live import Output
from .log.report import SOFTWARE, Report
from .text import count, is_terminal, printable, result_line, some

FAULTS_SHOWN = 5
MEANINGS = {
    "PASS": "no test of the PMU failed",
    "MODEL-PASS": "nothing failed, and no real PMU was tested",
    "FAIL": "a rule was broken",
}


def _what_was_tested(report: Report, place: str) -> str:
    pmus = list(dict.fromkeys(result.pmu for result in report.results.values()))
    names = [name for name in pmus if name not in SOFTWARE] or pmus
    return f"Tested: {some(names, 12) or 'nothing'} {place}: {report.counts_text()}."


def _lines(report: Report, place: str, next_steps: Sequence[str], log: str | None) -> list[str]:
    lines = [_what_was_tested(report, place)]
    known = report.having("known")
    source = "".join(f" ({name})" for name in report.host("xfail-file"))
    if known or source:
        lines.append(f"Known faults seen{source}: {some([r.name for r in known]) or 'none'}.")
    if passed := report.having("unexpected-pass"):
        lines.append(f"Unexpected passes: {some([result.name for result in passed])}.")
    failed = [fault.cause for fault in report.faults()]
    if failed:
        lines.append(f"Failed: {some([result.name for result in failed])}.")
    for pmu in report.events:
        kinds = (f"{len(names)} {kind}" for kind, names in report.events_by_kind(pmu).items())
        lines.append(f"Events of {pmu}: {', '.join(kinds)}.")
    meaning = report.cause or MEANINGS.get(report.verdict, "")
    if known and report.verdict == "PASS":
        meaning += f", apart from {count(len(known), 'known failure')}"
    log_flag = ["--log", log] if log and log != "-" else []
    steps = [f"{paths.own_name()} explain {shlex.join([result.name, *log_flag])}"
             for result in (failed + known)[:1]]
    return [*map(printable, lines), result_line(sys.stdout, report.verdict, f"{meaning}."),
            *(f"Next: {printable(step)}" for step in (*steps, *next_steps))]


def conclude(args: argparse.Namespace, report: Report, place: str,
             next_steps: Sequence[str] = ()) -> None:
    """In a pipe, standard output stays plain TAP unless --summary asks for more."""
    if args.summary or is_terminal(sys.stdout):
        from .formats.summary import lead  # a pipe does without it, and starts sooner
        lines = ["", *lead(report, FAULTS_SHOWN), *_lines(report, place, next_steps, args.log), ""]
        Output(args.timeout).write("\n".join(lines))
        return
    for result in report.having("unexpected-pass"):
        print(f"pmutest: unexpected pass: {result.name}", file=sys.stderr)
    for text in report.other_boots:
        print(f"pmutest: {text}", file=sys.stderr)
    if report.cause:
        print(f"pmutest: {report.verdict}: {report.cause}", file=sys.stderr)
    elif report.verdict == "FAIL" and args.strict_xfail:
        print(f"pmutest: FAIL: {some([r.name for r in report.having('fail')])}", file=sys.stderr)
