"""Reads a captured log, or a folder of them, and exits with the verdict's code."""
import argparse
import importlib
import os
import sys

from .. import arguments, xfail
from ..log.reader import read_log


def describe(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", metavar="LOG|FOLDER",
                        help="a log, - for standard input, or a folder with one log per machine")
    parser.add_argument("--format", choices=("summary", "junit", "json", "html"),
                        default="summary", help="what to print (default: summary)")
    parser.add_argument("--boot", type=arguments.positive, metavar="N",
                        help="which boot to read, counting from 1 (default: the last)")
    arguments.add_xfail(parser)


def execute(args: argparse.Namespace) -> int:
    expected = xfail.load(args.xfail)
    output = importlib.import_module(f"..formats.{args.format}", __package__)
    if os.path.isdir(args.log):
        from ..fleet import read_fleet
        fleet = read_fleet(args.log, expected, args.boot)
        sys.stdout.write(output.render_fleet(fleet))
        return fleet.exit_code

    report = read_log(args.log, args.boot)
    xfail.apply(report, expected)
    sys.stdout.write(output.render(report))
    if report.verdict == "ERROR" and args.format != "summary":
        print(f"pmutest: ERROR: {report.cause}", file=sys.stderr)
    return report.exit_code
