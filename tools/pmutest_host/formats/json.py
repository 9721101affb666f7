"""A report for programs. docs/reference/host-command.md lists the keys."""
import json

from ..fleet import Fleet
from ..log import cpulist
from ..log.report import Report

FORMAT = 1


def _dump(document: dict[str, object]) -> str:
    return json.dumps({"format": FORMAT, **document}, indent=1) + "\n"


def render(report: Report) -> str:
    return _dump({
        "verdict": report.verdict,
        "exit_code": report.exit_code,
        "cause": report.cause,
        "intact": report.intact,
        "counts": report.counts(),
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
                    "oddities": group.oddities} for group in fleet.groups],
    })
