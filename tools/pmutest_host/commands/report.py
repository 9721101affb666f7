"""Reads a captured log, or a folder of them, and exits with the verdict's code."""
import argparse
import os
import sys

from .. import arguments, formats
from ..errors import Error
from ..expected import ExpectedFailures
from ..fleet import gather
from ..folder import logs_in, read_machine
from ..log.reader import read_log
from ..log.report import Report
from ..text import printable


def describe(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", metavar="LOG|FOLDER",
                        help="a log, - for standard input, or a folder with one log per machine")
    formats.add_argument(parser)
    parser.add_argument("--boot", type=arguments.positive, metavar="N",
                        help="which boot to read, counting from 1 (default: the last)")
    arguments.add_xfail(parser)


def _report(args: argparse.Namespace) -> int:
    expected, output = ExpectedFailures(args), formats.load(args.format)
    if os.path.isdir(args.log):
        fleet = gather((name, expected.mark(read_machine(args.log, name, args.boot)))
                       for name in logs_in(args.log))
        sys.stdout.write(output.render_fleet(fleet))
        expected.warn_of_unused()
        return fleet.exit_code

    report = expected.mark(read_log(args.log, args.boot))
    sys.stdout.write(output.render(report))
    expected.warn_of_unused()
    if report.verdict == "ERROR" and args.format != "summary":
        print(f"pmutest: ERROR: {printable(report.cause)}", file=sys.stderr)
    return report.exit_code


def execute(args: argparse.Namespace) -> int:
    try:
        return _report(args)
    except Error as error:
        # A CI system that finds an empty file may show no failure at all.
        if args.format == "junit" or (args.format != "summary" and error.exit_code == 4):
            sys.stdout.write(formats.load(args.format).render(Report(cause=str(error))))
        raise
