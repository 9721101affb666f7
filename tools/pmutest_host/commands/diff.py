"""Shows what changed between two logs, or two folders of them.
Exits 1 on a regression, and 4 if a log is in ERROR."""
import argparse
import os
import sys
from collections import Counter
from typing import Callable, Iterator

from .. import arguments, formats
from ..compare import Change, Comparison, compare
from ..errors import UsageError
from ..expected import ExpectedFailures
from ..folder import logs_in, read_machine
from ..log.reader import read_log
from ..log.report import Report
from ..text import printable


def boots(word: str) -> tuple[int, int]:
    old, comma, new = word.partition(",")
    return arguments.positive(old), arguments.positive(new if comma else old)


def describe(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="the earlier log or folder")
    parser.add_argument("new", metavar="NEW", help="the later log or folder")
    formats.add_argument(parser)
    parser.add_argument("--boot", type=boots, default=(None, None), metavar="N[,M]",
                        help="which boot to read of both, or of each (default: the last)")
    arguments.add_xfail(parser)


def _keys(folder: str, boot: int | None) -> dict[str, str]:
    """From each log to its machine's serial number and UUID, where no other log has them."""
    keys = {}
    for name in logs_in(folder):
        identity = read_machine(folder, name, boot).identity()
        keys[name] = identity.get("serial", "") + identity.get("uuid", "")
    uses = Counter(keys.values())
    return {name: key if uses[key] == 1 else "" for name, key in keys.items()}


def _pairs(old: dict[str, str], new: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Matches logs by identity, and the rest by name. One with no match is paired with ""."""
    by_key = {key: name for name, key in new.items() if key}
    matches = {name: by_key[key] for name, key in old.items() if key in by_key}
    left = set(new) - set(matches.values())
    for name in old:
        match = matches.get(name) or (name if name in left else "")
        left.discard(match)
        yield name, match
    yield from (("", name) for name in new if name in left)


def _compare_folders(args: argparse.Namespace,
                     marked: Callable[[Report], Report]) -> Iterator[Comparison]:
    sides = list(zip((args.old, args.new), args.boot))
    for names in _pairs(*(_keys(*side) for side in sides)):
        old, new = (marked(read_machine(folder, name, boot)) if name else None
                    for name, (folder, boot) in zip(names, sides))
        label = names[1] or names[0]
        if (known := new or old) and known.identity():
            label += f" ({known.machine()})"
        if old and new:
            yield compare(label, old, new)
        elif old:
            yield Comparison(label, old.verdict, "absent", [Change("Missing machine", label)])
        elif new:
            yield Comparison(label, "absent", new.verdict, [Change("New machine", label)],
                             new.cause if new.verdict == "ERROR" else "")


def execute(args: argparse.Namespace) -> int:
    if args.old == args.new == "-":
        raise UsageError("only one of the two logs can be standard input")
    expected = ExpectedFailures(args)
    if os.path.isdir(args.old) and os.path.isdir(args.new):
        comparisons = sorted(_compare_folders(args, expected.mark),
                             key=lambda each: (-each.exit_code, not each.changes))
    else:
        old, new = (expected.mark(read_log(path, boot))
                    for path, boot in zip((args.old, args.new), args.boot))
        comparisons = [compare(new.machine(), old, new)]
    sys.stdout.write(formats.load(args.format).render_diff(comparisons))
    expected.warn_of_unused()
    for each in comparisons:
        if each.error:
            print(printable(f"pmutest: {each.machine}: {each.error}"), file=sys.stderr)
    return comparisons[0].exit_code
