"""The tests, options and faults, as the kernel itself lists them."""
import argparse
import subprocess

from .errors import Error, signals_as_errors
from .follow import Follower
from .log.report import Report
from .vm.host import Host
from .vm.process import Process
from .vm.qemu import KERNELS, Guest, arch_in_name


def _listing(guest: Guest) -> Report:
    guest.check_files()
    with signals_as_errors(), Process(guest.command(), stderr=subprocess.DEVNULL) as machine:
        report = Follower(lambda line: None, idle_timeout=60).follow(machine)
    if report.exit_code:
        raise Error(f"the {guest.arch} kernel gave no list: {report.cause or report.verdict}")
    return report


def load(args: argparse.Namespace, key: str) -> dict[str, str]:
    """From each name under `key` to its text, over every architecture that can be booted here."""
    arch = args.arch or arch_in_name(args.qemu, args.kernel)
    if not arch and (args.qemu or args.kernel):
        arch = Host().arch
    guests = [Guest(each, qemu=args.qemu, kernel=args.kernel, options=["list", "pmu=all"])
              for each in ([arch] if arch else KERNELS)]
    entries: dict[str, str] = {}
    for guest in [guest for guest in guests if _bootable(guest)] or guests[:1]:
        for text in _listing(guest).all(key):
            name, _, meaning = text.partition(": ")
            entries.setdefault(name, meaning)
    return entries


def _bootable(guest: Guest) -> bool:
    try:
        guest.check_files()
    except Error:
        return False
    return True
