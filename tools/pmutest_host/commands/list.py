"""Lists the tests with their rules. It boots the kernel in QEMU to ask."""
import argparse

from .. import arguments, catalogue
from ..errors import UsageError
from ..options import glob_matches


def describe(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("globs", nargs="*", metavar="GLOB", help="list only the names that match")
    parser.add_argument("--options", dest="key", action="store_const", const="option",
                        default="test", help="list the kernel's options instead")
    parser.add_argument("--faults", dest="key", action="store_const", const="fault",
                        help="list the faults that fault= can switch on in a model instead")
    arguments.add_machine(parser)


def execute(args: argparse.Namespace) -> int:
    globs = [glob for word in args.globs for glob in word.split(",")] or ["*"]
    entries = {name: text for name, text in catalogue.load(args, args.key).items()
               if any(glob_matches(glob, name.partition("=")[0]) for glob in globs)}
    if not entries:
        raise UsageError(f"no {args.key} matches {', '.join(globs)}")
    width = min(max(map(len, entries)), 44)
    for name, text in entries.items():
        print(f"{name:{width}}  {text}")
    return 0
