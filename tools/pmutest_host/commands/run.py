"""Boots the kernel in QEMU, streams its report, and exits with the verdict's code."""
import argparse
import os
import shlex
import sys
import time
from typing import TYPE_CHECKING

from .. import arguments, xfail
from ..closing import conclude
from ..errors import UsageError, signals_as_errors
from ..expected import ExpectedFailures
from ..follow import Follower
from ..live import outputs
from ..vm import advice, cores
from ..vm.attachments import Attachment
from ..vm.host import Host, can_give_pmu
from ..vm.process import Process
from ..vm.qemu import KERNELS, Guest, accel_in, arch_in_name

if TYPE_CHECKING:
    from ..vm.controlled import ControlledGuest

POWER_OFF_SECONDS = 0.5
MIGRATIONS = ("pause", "snapshot", "live", "reset")


def describe(parser: argparse.ArgumentParser) -> None:
    parser.usage = "pmutest run [FLAG...] [OPTION...] [-- QEMU-ARGUMENT...]"
    parser.set_defaults(passed_on=[])
    parser.add_argument("options", nargs="*", metavar="OPTION", help="a kernel option, such as "
                        "'run=*.count.*' or pmu=model; pmutest list --options shows them all")
    arguments.add_machine(parser)
    parser.add_argument("--accel", choices=("kvm", "tcg"),
                        help="default: kvm where it gives the guest a PMU")
    parser.add_argument("--cpu", metavar="MODEL",
                        help="QEMU's -cpu, unchanged (default: host with kvm; with tcg max, "
                        "or for riscv64 rv64,sscofpmf=true)")
    parser.add_argument("--smp", default="1", metavar="N", help="QEMU's -smp (default: 1)")
    parser.add_argument("--firmware", metavar="bios|uefi|none|FILE",
                        help="uefi, or a file of UEFI firmware, boots the EFI application")
    parser.add_argument("--dry-run", action="store_true", help="only print QEMU's command")
    arguments.add_xfail(parser)
    parser.add_argument("--known-faults", action="store_true",
                        help="expect the faults that this QEMU release's emulated PMU has")
    parser.add_argument("--known-kvm-faults", action="store_true",
                        help="expect the faults that KVM's PMU has in this host's release of Linux")
    arguments.add_following(parser)
    parser.add_argument("--script", metavar="FILE",
                        help="run this script, which `pmutest repro` prints, in place of the tests")
    parser.add_argument("--bisect", action="store_true",
                        help="for git bisect run: exit 0 for a pass, 1 for FAIL, and else 125")
    parser.add_argument("--events", metavar="FILE",
                        help="also test each event of this list, which `pmutest events` prints")
    parser.add_argument("--migrate", action="store_true", help="also test across "
                        f"{', '.join(MIGRATIONS)}; the kernel option migrate= picks among them")
    parser.add_argument("--host-profile", action="store_true",
                        help="run QEMU under the host's perf record")
    parser.add_argument("--move-vcpus", action="store_true",
                        help="keep moving each vCPU to another host CPU")


def _arch_of(scripts: list[Attachment], host: Host) -> str:
    if not scripts:
        return host.arch
    from ..script.source import arch_of
    return arch_of(scripts[0])


def _choose_guest(args: argparse.Namespace, host: Host) -> Guest:
    scripts = [Attachment.read(args.script, "script")] if args.script else []
    arch = args.arch or arch_in_name(args.qemu, args.kernel) or _arch_of(scripts, host)
    if arch not in KERNELS:
        raise UsageError(f"there is no kernel for this {arch} host: give --arch")
    wants_kvm = (args.cpu or "").partition(",")[0] == "host"
    accel = args.accel or accel_in(args.passed_on) or (
        "kvm" if wants_kvm or (arch == host.arch and can_give_pmu(host.examine())) else "tcg")
    return Guest(arch, accel, args.qemu, args.kernel, args.cpu, args.smp, args.firmware,
                 list(args.options), args.passed_on, profiled=args.host_profile,
                 attachments=scripts)


def _choose_cores(host: Host, guest: Guest) -> list[str]:
    choice = cores.keep_to_one_kind(host) if guest.accel == "kvm" else None
    if not choice:
        return []
    print(f"pmutest: {choice}", file=sys.stderr)
    return [f"cores: {choice}"]


def _name_events(guest: Guest) -> list[str]:
    if not guest.option("event"):
        return []
    from ..events.names import translate
    guest.options, codes = translate(guest.options, guest.arch)
    return [f"event: {name} is {code}" for name, code in codes.items()]


def _plan_disturbances(args: argparse.Namespace, guest: Guest) -> list[str]:
    if args.migrate and not guest.option("migrate"):
        guest.options.append(f"migrate={','.join(MIGRATIONS)}")
    guest.may_reset = "reset" in guest.option("migrate")
    if guest.may_reset and not guest.option("held"):
        guest.options.append("held=take")  # a counter that outlives the reset looks like firmware's
    lines = ["profile: perf record runs on QEMU"] if guest.profiled else []
    if args.move_vcpus:
        host_cpus = len(os.sched_getaffinity(0))
        if host_cpus < 2:
            raise UsageError("--move-vcpus needs at least two host CPUs")
        lines.append(f"move-vcpus: among {host_cpus} host CPUs")
    return lines


def _start(args: argparse.Namespace, guest: Guest) -> "Process | ControlledGuest":
    if not args.move_vcpus and not guest.option("migrate"):
        return Process(guest.command())
    from ..vm.controlled import ControlledGuest
    return ControlledGuest(guest.command(), guest.may_reset, args.move_vcpus)


def _choose_lists(args: argparse.Namespace, host: Host, guest: Guest,
                  qemu_version: str) -> list[str]:
    if guest.accel == "kvm" and args.known_kvm_faults:
        machine = f"KVM's {host.kind_of_vpmu()} PMU in Linux {host.release()}"
        path = xfail.shipped_list("kvm", host.release(), host.kind_of_vpmu())
        if path:
            print(f"pmutest: {machine}: expecting the faults of {os.path.basename(path)}",
                  file=sys.stderr)
    elif args.known_faults or args.known_kvm_faults:
        machine = f"{guest.arch} QEMU {qemu_version} with {guest.accel}"
        is_emulated = guest.accel == "tcg" and args.known_faults
        path = xfail.shipped_list("qemu", qemu_version, guest.arch) if is_emulated else None
    else:
        return []
    if not path:
        print(f"pmutest: no list of known faults fits {machine}", file=sys.stderr)
    return [path] if path else []


def _expect_failures(args: argparse.Namespace, guest: Guest, shipped: list[str],
                     expected: list[xfail.Expectation]) -> list[str]:
    """Hands the globs to the kernel, so that its own verdict holds. Returns host lines."""
    files = {path: path for path in args.xfail}
    files |= {path: f"known-faults/{os.path.basename(path)}" for path in shipped}
    expected = expected + xfail.load(shipped)
    if expected:
        guest.options.append("xfail=" + ",".join(dict.fromkeys(glob for glob, _ in expected)))
    hanging = [glob for glob, reason in expected if reason.startswith("SKIP ")]
    if hanging:
        guest.options.append("skip=" + ",".join(hanging))
    return [*(f"xfail-file: {name}" for name in files.values()),
            *(f"xfail: {glob} {reason}" for glob, reason in expected),
            *(["strict-xfail: on"] if args.strict_xfail else [])]


def _describe_host(host: Host, guest: Guest, qemu_version: str) -> list[str]:
    system = os.uname()
    lines = [f"qemu: {qemu_version}", f"accel: {guest.accel}",
             f"kernel: {system.sysname} {system.release} {system.machine}",
             f"date: {time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime())}"]
    if guest.accel == "kvm":
        lines.append("kvm: " + " ".join(map("=".join, host.settings().items())))
    return [*lines, f"command: {shlex.join(guest.command())}"]


def execute(args: argparse.Namespace) -> int:
    if args.bisect and args.dry_run:
        raise UsageError("--dry-run gives no answer for --bisect")
    host = Host()
    guest = _choose_guest(args, host)
    expected = ExpectedFailures(args, kernel_has_them=True)
    if args.events is not None:
        guest.attachments.append(Attachment.read(args.events, "events"))
    with signals_as_errors():
        version = "unknown"
        if args.known_faults or not args.dry_run:
            guest.check_files()
            version = guest.qemu_version()
        shipped = _choose_lists(args, host, guest, version)
        choices = [*_choose_cores(host, guest), *_name_events(guest),
                   *_plan_disturbances(args, guest),
                   *_expect_failures(args, guest, shipped, expected.listed)]
        if args.dry_run:
            print(shlex.join(guest.command(lasting=True)))
            return 0

        host_lines = _describe_host(host, guest, version) + choices
        with outputs(args) as show, _start(args, guest) as machine:
            report = Follower(show, host_lines, args.timeout, args.idle_timeout).follow(machine)
            machine.stop(POWER_OFF_SECONDS if report.intact else 0)

    expected.mark(report)
    expected.warn_of_unused()
    how = "with KVM" if guest.accel == "kvm" else "by emulation"
    conclude(args, report, f"in {guest.arch} QEMU {version.split()[0]} {how}",
             advice.next_steps(report, guest))
    if report.verdict == "NO-PMU":
        advice.on_no_pmu(host, guest)
    return report.exit_code
