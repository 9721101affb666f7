"""Says whether this host can give a guest a PMU, and what to change. Exits 0 if so, 3 if not."""
import argparse
import sys

from .. import paths
from ..errors import Error
from ..log.report import EXIT_CODES
from ..text import paint
from ..vm.host import CHECKLIST, Finding, Host, can_give_pmu
from ..vm.qemu import KERNELS, Guest

COLOURS = {"ok": "green", "note": "yellow", "no": "red"}


def describe(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--quiet", action="store_true", help="answer by the exit code alone")


def _tools(arch: str) -> Finding:
    guest = Guest(arch)
    try:
        guest.check_files()
    except Error as error:
        return Finding("note", str(error))
    return Finding("ok", f"{guest.binary} {guest.qemu_version()}, and its kernel")


def execute(args: argparse.Namespace) -> int:
    findings = Host().examine()
    able = can_give_pmu(findings)
    if not args.quiet:
        for level, text, remedy in findings + [_tools(arch) for arch in KERNELS]:
            print(paint(sys.stdout, COLOURS[level], f"{level:5}"), text)
            if remedy:
                print(f"      {remedy}")
        name = paths.own_name()
        if able:
            print(f"\nThis host can give a guest a PMU. Test it with: {name} run")
        else:
            print("\nThis host cannot give a guest a PMU.", *CHECKLIST, "These work on any host:",
                  f"  {name} run --arch arm64 --known-faults", f"  {name} run pmu=model", sep="\n")
    return 0 if able else EXIT_CODES["NO-PMU"]
