"""What to try next, after a guest's report."""
import sys

from .. import paths
from ..log.report import Report
from .host import CHECKLIST, Host
from .qemu import Guest


def on_no_pmu(host: Host, guest: Guest) -> None:
    lines = []
    if "pmu=off" in guest.cpu_model:
        lines.append("--cpu switches the PMU off: drop pmu=off.")
    elif guest.accel == "kvm" and guest.cpu_model.partition(",")[0] not in ("host", "max"):
        lines.append("A named CPU model has no PMU by default: add ,pmu=on or use --cpu host.")
    if (guest.arch, guest.accel) == ("x86_64", "tcg"):
        lines.append("Without KVM, stock QEMU emulates no x86 PMU.")
    if guest.arch == host.arch:
        lines += [f"No vPMU here: {finding.text}. {finding.remedy}"
                  for finding in host.examine() if finding.level == "no"]
    lines += [*CHECKLIST, f"Any host can run: {paths.own_name()} run --arch arm64 --known-faults"]
    print(*(f"pmutest: {line}" for line in lines), sep="\n", file=sys.stderr)


def next_steps(report: Report, guest: Guest) -> list[str]:
    name = paths.own_name()
    if report.exit_code:
        hint = guest.emulates_pmu and report.verdict == "FAIL" and not report.host("xfail-file")
        kind = "Arm" if guest.arch == "aarch64" else "RISC-V"
        return [f"add --known-faults, since QEMU's own {kind} PMU has some"] if hint else []
    models = any(result.name.startswith("model.") for result in report.results.values())
    steps = [f"{name} list --faults, then {name} run pmu=model fault=NAME, to see one caught"
             if models else f"{name} run pmu=model, for models of other PMUs"]
    if guest.accel != "kvm":
        steps.append(f"{name} doctor, for what this host needs to test a real vPMU")
    return steps
