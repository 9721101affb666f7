"""A report for programs. docs/reference/host-command.md lists the keys."""
import json
from typing import Sequence

from ..compare import REGRESSIONS, Comparison
from ..fleet import Fleet
from ..log import cpulist
from ..log.report import Report
from . import wording

FORMAT = 1


def _dump(document: dict[str, object]) -> str:
    return json.dumps({"format": FORMAT, **document}, indent=1) + "\n"


def render(report: Report) -> str:
    return _dump({
        "verdict": report.verdict,
        "exit_code": report.exit_code,
        "cause": report.cause,
        "intact": report.intact,
        "headline": wording.headline(report),
        "date": report.date(),
        "identity": report.identity(),
        "counts": report.counts(),
        "faults": [{"test": cause.name, "where": cause.where(), "text": cause.headline(),
                    "followers": [follower.name for follower in followers]}
                   for cause, followers in report.faults()],
        "deviations": [{"test": test, "text": text} for test, texts in report.deviations().items()
                       for text in texts],
        "workarounds": report.all("workaround"),
        "events": [{"pmu": pmu, "name": name, "kind": event.kind, "text": event.text}
                   for pmu, events in report.events.items() for name, event in events.items()],
        "pmus": [{"name": pmu.name, "cpus": cpulist.spell(pmu.cpus),
                  "features": {key: int(value) if value.isdigit() else value
                               for key, value in pmu.features.items()}} for pmu in report.pmus()],
        "comments": report.comments,
        "remarks": report.remarks,
        "tests": [{"name": result.name, "outcome": result.outcome, "reason": result.reason,
                   "runs": result.runs, "failures": result.failures, "details": result.details,
                   "registers": result.registers, "findings": report.findings.get(result.name, {})}
                  for result in report.results.values()],
    })


def render_fleet(fleet: Fleet) -> str:
    return _dump({
        "verdict": fleet.verdict,
        "exit_code": fleet.exit_code,
        "counts": fleet.counts(),
        "groups": [{"cpu": group.kind.cpu, "microcode": group.kind.microcode,
                    "verdict": group.kind.verdict, "cause": group.kind.cause,
                    "pmus": group.kind.pmus, "failed": group.kind.failed,
                    "skipped": group.kind.skipped, "machines": group.machines,
                    "cpus": group.kind.cpus, "known": group.kind.known,
                    "deviations": group.kind.deviating, "workarounds": group.kind.workarounds,
                    "identities": [machine.identity for machine in group.members],
                    "oddities": group.oddities} for group in fleet.groups],
    })


def render_diff(comparisons: Sequence[Comparison]) -> str:
    return _dump({
        "exit_code": max(each.exit_code for each in comparisons),
        "regressions": sum(each.regressions for each in comparisons),
        "machines": [{"machine": each.machine, "old": each.old, "new": each.new,
                      "error": each.error,
                      "changes": [{"kind": kind, "text": text, "regression": kind in REGRESSIONS}
                                  for kind, texts in each.by_kind().items() for text in texts]}
                     for each in comparisons],
    })
