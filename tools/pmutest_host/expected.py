"""Applies the lists of --xfail to reports, and notices the entries that have gone stale."""
import argparse
import sys

from . import xfail
from .log.report import Report
from .options import glob_matches
from .text import printable, some


class ExpectedFailures:
    def __init__(self, args: argparse.Namespace, kernel_has_them: bool = False) -> None:
        self.listed = xfail.load(args.xfail)
        self._kernel_has_them = kernel_has_them
        self._unused = dict.fromkeys(glob for glob, _ in self.listed)
        self._is_strict = args.strict_xfail
        self._saw_whole_report = False

    def mark(self, report: Report) -> Report:
        xfail.apply(report, [] if self._kernel_has_them else self.listed)
        self._saw_whole_report |= report.intact and bool(report.results)
        _explain_left_out(report)
        self._unused = {glob: None for glob in self._unused
                        if not any(glob_matches(glob, name) for name in report.results)}
        if self._is_strict or report.host("strict-xfail"):
            _fail_unexpected_passes(report)
        return report

    def warn_of_unused(self) -> None:
        if self._unused and self._saw_whole_report:
            print(printable("pmutest: warning: expected failures that match no test of this run: "
                            + some(list(self._unused), 50)), file=sys.stderr)


def _explain_left_out(report: Report) -> None:
    """The kernel knows only the globs of SKIP entries. `run` recorded their reasons."""
    for glob, _, reason in (text.partition(" ") for text in report.host("xfail")):
        for result in report.having("skip") if reason.startswith("SKIP ") else ():
            if glob_matches(glob, result.name):
                result.reason = f"left out by the list of expected failures: {reason[5:]}"


def _fail_unexpected_passes(report: Report) -> None:
    for result in report.having("unexpected-pass"):
        result.outcome = "fail"
        result.details = {"check": f"it passed, but is expected to fail: {result.reason}"}
        result.reason = ""
        if not report.exit_code:
            report.verdict = "FAIL"
            report.remarks.append("With --strict-xfail, an unexpected pass is a failure.")
