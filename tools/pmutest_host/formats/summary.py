"""A report for people, in plain text."""
import sys

from ..fleet import Fleet
from ..log.report import Report
from ..text import count, paint, printable, result_line, some

MACHINE_KEYS = ("build", "machine", "cpu", "microcode", "hypervisor", "cpus", "options", "pmu",
                "model", "held", "errata")


def _section(title: str, lines: list[str]) -> list[str]:
    if not lines:
        return []
    return [paint(sys.stdout, "bold", f"{title}:"), *(f"  {printable(line)}" for line in lines), ""]


def _verdict(verdict: str, text: str) -> str:
    return result_line(sys.stdout, verdict, text) + "\n"


def render(report: Report) -> str:
    machine = [f"{key + ':':12}{text}" for key in MACHINE_KEYS for text in report.all(key)]
    machine += [f"{'qemu:':12}{text}" for text in report.host("qemu")]
    failures = [line for result in report.having("fail")
                for line in (result.name, *(f"  {line}" for line in result.detail_lines()))]
    skips: dict[str, list[str]] = {}
    for result in report.having("skip"):
        skips.setdefault(result.reason, []).append(result.name)

    lines = _section("Machine", machine)
    if report.verdict == "NO-PMU":
        lines += _section("No PMU", report.all("no-pmu"))
    lines += _section("Skipped", [f"{why}: {some(names, 3)}" for why, names in skips.items()])
    for title, outcome in (("Known failures", "known"), ("Unexpected passes", "unexpected-pass")):
        lines += _section(title, [f"{r.name}: {r.reason}" for r in report.having(outcome)])
    lines += _section("Failures", failures) + _section("Fit for", report.all("use"))
    lines += _section("Notes", report.all("note")[:50] + report.remarks)
    counts = report.counts_text() + (f", over {report.passes} passes" if report.passes > 1 else "")
    if report.cause:
        lines += [counts] if report.results else []
    return "\n".join([*lines, _verdict(report.verdict, report.cause or counts)])


def render_fleet(fleet: Fleet) -> str:
    by_cpu: dict[str, list[str]] = {}
    for group in fleet.groups:
        by_cpu.setdefault(group.kind.cpu, []).extend((
            f"{count(len(group.machines), 'machine')}, microcode {group.kind.microcode}: "
            f"{group.outcome()}", f"  {some(group.machines)}"))
    lines = [line for cpu, groups in by_cpu.items() for line in _section(cpu, groups)]
    lines += _section("Odd ones out", [f"{some(group.machines, 20)}: {'; '.join(group.oddities)}"
                                       for group in fleet.groups if group.oddities])
    total = count(sum(fleet.counts().values()), "machine")
    return "\n".join([*lines, _verdict(fleet.verdict, f"{total}: {fleet.counts_text()}")])
