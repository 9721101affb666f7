"""Prints the register steps of a failure: as a script for run --script, or as a C test."""
import argparse
import sys

from .. import arguments
from ..errors import UsageError
from ..log.reader import read_log
from ..script import source, steps
from ..script.c_arm64 import Arm64Test
from ..script.c_x86 import X86Test
from ..text import printable

C_TESTS: dict[str, type[X86Test | Arm64Test]] = {
    "intel": X86Test, "amd": X86Test, "armv8": Arm64Test}


def describe(parser: argparse.ArgumentParser) -> None:
    parser.usage = ("pmutest repro [--format FORMAT] [--boot N] LOG TEST\n"
                    "       pmutest repro --format kvm-unit-tests --script FILE")
    parser.add_argument("log", nargs="?", metavar="LOG", help="a file, or - for standard input")
    parser.add_argument("test", nargs="?", metavar="TEST",
                        help="the test that failed: its name, its end, or a glob")
    parser.add_argument("--format", choices=("script", "kvm-unit-tests"), default="script",
                        help="kvm-unit-tests gives a C test for that suite (default: script)")
    parser.add_argument("--script", metavar="FILE", help="take the steps from a script instead")
    parser.add_argument("--boot", type=arguments.positive, metavar="N",
                        help="which boot to read, counting from 1 (default: the last)")


def _from_log(args: argparse.Namespace) -> tuple[str, str]:
    report = read_log(args.log, args.boot)
    result = source.find_failure(report, args.test)
    text = source.from_log(report, result)
    if not report.intact:
        print(f"pmutest: the log is damaged, so check the steps: {printable(report.cause)}",
              file=sys.stderr)
    return f"the script of {result.name},", text


def execute(args: argparse.Namespace) -> int:
    if args.script and not args.log:
        name, text = args.script, source.read(args.script)
    elif args.test and not args.script:
        name, text = _from_log(args)
    else:
        raise UsageError("give a log and a test, or else --script")
    if args.format == "kvm-unit-tests":
        if (pmu := source.pmu_of(text)) and pmu not in C_TESTS:
            raise UsageError(f"kvm-unit-tests takes tests for {', '.join(C_TESTS)}, "
                             f"and this script is for {pmu}")
        script = steps.parse(name, text)
        text = C_TESTS[script.pmu](script).text(text)
    print(text, end="")
    return 0
