"""Prints an event list for `run --events`, from libpfm4 or from JSON event files."""
import argparse
import os
import sys

from ..errors import UsageError
from ..events import json_files, libpfm
from ..text import count


def describe(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="+", metavar="SOURCE",
                        help="a PMU's name in libpfm4, such as icx; or JSON event files of Intel, "
                             "Arm or Linux's perf, or a folder of one CPU's files")


def execute(args: argparse.Namespace) -> int:
    first = args.sources[0]
    if not all(args.sources):
        raise UsageError("a source is empty")
    is_name = len(args.sources) == 1 and first.isidentifier() and not os.path.exists(first)
    found = libpfm.read(first) if is_name else json_files.read(args.sources)
    notes = [f"left out {len(names)}: {reason}" for reason, names in found.left_out.items()]
    if not found.events:
        raise UsageError("; ".join([f"{found.source} has no event of a core PMU", *notes]))
    if not found.cpus:
        notes.append("the source does not say which CPU it is for: add a `cpu` line to the list, "
                     "or run it with the option any-cpu")
    print(*found.lines(), sep="\n")
    for note in (f"listed {count(len(found.events), 'event')}", *notes):
        print(f"pmutest: {note}", file=sys.stderr)
    return 0
