"""The CPU-by-test grid of the HTML page."""
from ..log import cpulist
from ..log.report import FAILING, Report, Result
from .markup import Markup, tag

COLUMN_LIMIT = 32
SYMBOLS = {"pass": "\u2713", "unexpected-pass": "!", "fail": "\u2717", "known": "k",
           "skip": "\u2013", "absent": ""}
LEGEND = {"pass": "held wherever it could be checked", "fail": "failed", "known": "known failure",
          "unexpected-pass": "unexpected pass", "skip": "skipped"}


def _cpus_of(result: Result, present: int) -> tuple[int, int]:
    """The CPUs on which it ran, and those on which it failed."""
    if result.outcome not in FAILING:
        return present, 0
    failed, ran = result.extent("CPU")
    return ran or present, failed or present


def _columns(cpus: int, rows: list[tuple[int, int]]) -> list[int]:
    """One for each CPU. On a large machine, CPUs with equal results share one."""
    if cpus.bit_count() <= COLUMN_LIMIT:
        return [1 << cpu for cpu in range(cpus.bit_length()) if cpus >> cpu & 1]
    columns = [cpus]
    for mask in dict.fromkeys(mask for row in rows for mask in row):
        if len(columns) < COLUMN_LIMIT:
            columns = [part for whole in columns for part in (whole & mask, whole & ~mask) if part]
    return sorted(columns, key=lambda column: column & -column)


def _cell(result: Result, column: int, ran: int, failed: int) -> Markup:
    if column & failed:
        outcome = result.outcome
    elif column & ran:
        outcome = "pass" if result.outcome in FAILING else result.outcome
    else:
        outcome = "absent"
    return tag("td", SYMBOLS[outcome], class_=outcome)


def _table(report: Report, results: list[Result], cpus: int) -> Markup:
    rows = [_cpus_of(result, cpus) for result in results]
    columns = _columns(cpus, rows)
    lines = [tag("tr", tag("th", "Test \\ CPU"),
                 *(tag("th", cpulist.spell(column), scope="col") for column in columns), tag("th"))]
    for result, (ran, failed) in zip(results, rows):
        name = tag("a", result.name, href=f"#{result.name}") if failed else result.name
        note = result.reason or (result.headline() if failed else "")
        note = note or next((f"deviation: {t}" for t in report.found(result.name, "deviation")), "")
        lines.append(tag("tr", tag("th", name, scope="row"),
                         *(_cell(result, column, ran, failed) for column in columns),
                         tag("td", note, class_="note")))
    return tag("div", tag("table", *lines, class_="grid"), class_="wide")


def grids(report: Report) -> list[Markup]:
    """A legend, then one grid for each PMU."""
    by_pmu: dict[str, list[Result]] = {}
    for result in report.results.values():
        by_pmu.setdefault(result.pmu, []).append(result)
    present: dict[str, int] = {}
    for pmu in report.pmus():
        present[pmu.name] = present.get(pmu.name, 0) | pmu.cpus
    everywhere = cpulist.parse(report.first("cpus")) or 1

    parts = [tag("p", *(tag("span", tag("b", SYMBOLS[outcome], class_=outcome), meaning)
                        for outcome, meaning in LEGEND.items()), class_="legend")]
    for name, results in by_pmu.items():
        counts = Report(results={result.name: result for result in results}).counts_text()
        parts.append(tag("details", tag("summary", tag("b", name), f" {counts}"),
                         _table(report, results, present.get(name) or everywhere), open=""))
    return parts if by_pmu else []
