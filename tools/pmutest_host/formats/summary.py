"""A report for people, in plain text."""
import sys
import textwrap
from typing import Sequence

from ..compare import REGRESSIONS, Comparison
from ..fleet import Fleet
from ..log.report import Fault, Report
from ..text import count, paint, printable, result_line, some, verdict_colour
from . import wording

MACHINE_KEYS = ("build", "machine", "identity", "cpu", "microcode", "hypervisor", "cpus", "options",
                "pmu", "model", "held", "errata")
WIDTH = 98
NOTES_SHOWN = 50


def _section(title: str, lines: list[str], colour: str = "bold") -> list[str]:
    if not lines:
        return []
    return [paint(sys.stdout, colour, f"{printable(title)}:"),
            *(f"  {printable(line)}" for line in lines), ""]


def _top(verdict: str, text: str) -> str:
    return f"{paint(sys.stdout, verdict_colour(verdict), verdict)}: {printable(text)}"


def _fault_lines(number: int, fault: Fault) -> list[str]:
    cause = fault.cause
    lines = [f"{wording.what_is_wrong(cause)}.", wording.tests_of(fault)]
    lines += [f"{title}: {cause.details[key]}"
              for title, key in (("Rule", "rule"), ("Repeat", "rerun")) if key in cause.details]
    first, *rest = map(printable, lines)
    return [f"{number:3}. {first}", *(f"     {line}" for line in rest), ""]


def lead(report: Report, most: int | None = None) -> list[str]:
    """What is wrong, where, how to repeat it, and what the machine is still fit for."""
    lines = [_top(report.verdict, wording.headline(report)), ""]
    faults = report.faults()
    for number, fault in enumerate(faults[:most], 1):
        lines += _fault_lines(number, fault)
    if most and faults[most:]:
        lines += [printable(f"  And: {some([fault.cause.name for fault in faults[most:]])}"), ""]
    fitness = wording.fitness(report)
    lines += [printable(f"  {f'{pmu}:  ' * (len(fitness) > 1)}{'    '.join(uses)}")
              for pmu, uses in fitness.items()] + [""] * bool(fitness)
    if report.verdict == "ERROR":
        lines += _section("The console also said", report.host("console")[-NOTES_SHOWN:])
    lines += _section("Deviations", [f"{test}: {text}"
                                     for test, texts in report.deviations().items()
                                     for text in texts[:1 if most else None]])
    lines += _section("Workarounds", report.all("workaround"))
    lines += _section("Resumed after the machine died", report.all("resumed"))
    return lines + _section("Other boots", report.other_boots)


def _details(report: Report, fault: Fault) -> list[str]:
    cause, steps = fault.cause, report.found(fault.cause.name, "step")
    lines = cause.detail_lines() + (["steps:", *(f"  {step}" for step in steps)] if steps else [])
    lines += [f"followed by {result.name}: {result.headline()}" for result in fault.followers]
    return [cause.name, *(f"  {line}" for line in lines)]


def _events(report: Report) -> list[str]:
    lines = []
    for pmu, kind, names in wording.event_groups(report):
        lines.append(f"{pmu}: {len(names)} {kind}")
        if kind == "faulty":
            lines += [f"  {name}: {report.events[pmu][name].text}" for name in names]
        else:
            lines += textwrap.wrap(", ".join(names), WIDTH, initial_indent="  ",
                                   subsequent_indent="  ", break_long_words=False,
                                   break_on_hyphens=False)
    return lines


def render(report: Report) -> str:
    machine = [f"{'date:':12}{report.date()}"] if report.date() else []
    machine += [f"{key + ':':12}{text}" for key in MACHINE_KEYS for text in report.all(key)]
    machine += [f"{'qemu:':12}{text}" for text in report.host("qemu")]
    skips: dict[str, list[str]] = {}
    for result in report.having("skip"):
        skips.setdefault(result.reason, []).append(result.name)

    lines = lead(report)
    if report.verdict == "NO-PMU":
        lines += _section("No PMU", report.all("no-pmu"))
    lines += _section("Machine", machine)
    lines += _section("Failures", [line for fault in report.faults()
                                   for line in _details(report, fault)])
    lines += _section("Known failures", [f"{wording.tests_of(fault)}: {fault.cause.reason}"
                                         for fault in report.faults("known")])
    lines += _section("Unexpected passes", [f"{result.name}: {result.reason}"
                                            for result in report.having("unexpected-pass")])
    lines += _section("Events", _events(report))
    lines += _section("Skipped", [f"{why}: {some(names, 3)}" for why, names in skips.items()])
    lines += _section("Fit for", report.all("use"))
    lines += _section("Notes", list(dict.fromkeys(report.all("note")))[:NOTES_SHOWN] + [
        remark for remark in report.remarks if remark not in report.other_boots])
    counts = report.counts_text() + (f", over {report.passes} passes" if report.passes > 1 else "")
    if report.cause:
        lines += [counts] if report.results else []
    return "\n".join([*lines, result_line(sys.stdout, report.verdict, report.cause or counts), ""])


def render_fleet(fleet: Fleet) -> str:
    lines = [_top(fleet.verdict, fleet.counts_text()), ""]
    lines += _section("Odd ones out", [f"{some(group.labels(), 20)}: {'; '.join(group.oddities)}"
                                       for group in fleet.odd_groups()])
    by_cpu: dict[str, list[str]] = {}
    for group in sorted(fleet.groups, key=lambda group: -len(group.members)):
        by_cpu.setdefault(group.kind.cpu, []).extend((
            f"{count(len(group.members), 'machine')}, microcode {group.kind.microcode}: "
            f"{group.outcome()}", f"  {some(group.labels(), 3)}"))
    lines += [line for cpu, groups in by_cpu.items() for line in _section(cpu, groups)]
    return "\n".join([*lines, result_line(sys.stdout, fleet.verdict, fleet.counts_text()), ""])


def render_diff(comparisons: Sequence[Comparison]) -> str:
    lines = []
    for each in comparisons:
        if len(comparisons) > 1 and (each.changes or each.error):
            lines += [printable(f"== {each.machine}: {each.outcome()}"), ""]
        for kind, texts in each.by_kind().items():
            lines += _section(f"{kind} ({len(texts)})", texts,
                              "red" if kind in REGRESSIONS else "bold")
    return "\n".join([*lines, printable(wording.diff_total(comparisons)), ""])
