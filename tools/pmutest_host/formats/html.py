"""One self-contained page, with no script."""
import re
from typing import Iterable

from ..fleet import Fleet
from ..log.report import Report, Result
from ..text import count
from .grid import grids
from .markup import Markup, join, page, tag

VERDICT_CLASSES = {"PASS": "pass", "MODEL-PASS": "pass", "NO-PMU": "known"}
ANSWER_CLASSES = {"yes": "pass", "no": "fail", "unknown": "skip"}
SHOWN_ELSEWHERE = ("use", "summary", "request")
BUCKET = re.compile(r"(\d+(?:-\d+)?)=(\d{1,20})")


def _section(title: str, *parts: Markup) -> Markup:
    return tag("section", tag("h2", title), *parts) if any(parts) else Markup()


def _pairs(pairs: Iterable[tuple[str, object]]) -> Markup:
    rows = [tag("tr", tag("th", key, scope="row"), tag("td", value)) for key, value in pairs]
    return tag("table", *rows, class_="pairs") if rows else Markup()


def _banner(verdict: str, subject: str, *lines: str) -> Markup:
    badge = tag("span", verdict, class_=f"badge {VERDICT_CLASSES.get(verdict, 'fail')}")
    return tag("header", tag("h1", badge, " ", subject), *(tag("p", t) for t in lines if t))


def _failure(result: Result) -> Markup:
    rows: list[tuple[str, object]] = [("known", result.reason)] if result.reason else []
    rows += [(key.replace("_", " "), tag("code", value) if key == "rerun" else value)
             for key, value in result.details.items()]
    if result.runs > 1:
        rows.append(("passes", f"failed in {result.failures} of {result.runs}"))
    registers = _pairs((name, tag("code", value)) for name, value in result.registers.items())
    return tag("article", tag("h3", result.name), _pairs(rows),
               registers and tag("details", tag("summary", "Registers"), registers),
               id=result.name, class_=f"on-{result.outcome}")


def _histogram(test: str, text: str) -> Markup:
    title, _, data = text.rpartition(": ")
    buckets = [(span, int(number)) for span, number in BUCKET.findall(data)]
    most = max((number for _, number in buckets), default=0) or 1
    rows = (tag("tr", tag("th", span, scope="row"), tag("td", number),
                tag("td", tag("div", style=f"width:{100 * number / most:.1f}%"), class_="bar"))
            for span, number in buckets)
    return tag("figure", tag("figcaption", tag("b", test), title),
               tag("table", *rows, class_="histogram"))


def _timelines(test: str, texts: list[str]) -> list[Markup]:
    steps: dict[str, list[str]] = {}
    for text in texts:
        title, _, step = text.partition(": ")
        steps.setdefault(title, []).append(step)
    return [tag("figure", tag("figcaption", tag("b", test), title),
                tag("ol", *(tag("li", step) for step in each), class_="timeline"))
            for title, each in steps.items()]


def _figures(figures: list[Markup]) -> Markup:
    return tag("div", *figures, class_="figures") if figures else Markup()


def render(report: Report) -> str:
    def found(key: str) -> list[tuple[str, str]]:
        return [(test, text) for test, by_key in report.findings.items()
                for text in by_key.get(key, ())]

    subject = report.first("machine") or report.first("cpu") or "unknown machine"
    uses = ((use, join(tag("span", answer, class_=f"badge {ANSWER_CLASSES[answer]}"), " ", why))
            for use, (answer, why) in report.uses().items())
    timelines = [figure for test, by_key in report.findings.items()
                 for figure in _timelines(test, by_key.get("timeline", []))]
    return page(
        f"pmutest: {report.verdict}: {subject}",
        _banner(report.verdict, f"pmutest on {subject}", report.cause, report.first("cpu"),
                report.counts_text(), *report.remarks),
        _section("Fit for", _pairs(uses)),
        _section("Failures", *map(_failure, report.having("fail"))),
        _section("Machine", _pairs((key, text) for key, texts in report.comments.items()
                                   for text in texts if key not in SHOWN_ELSEWHERE)),
        _section("Tests by CPU", *grids(report)),
        _section("Known failures", *map(_failure, report.having("known"))),
        _section("Histograms", _figures([_histogram(*each) for each in found("histogram")])),
        _section("Timelines", _figures(timelines)),
        _section("Measurements and legal choices", _pairs(found("fact"))),
        _section("Retries", _pairs(found("retry"))))


def render_fleet(fleet: Fleet) -> str:
    machines = count(sum(fleet.counts().values()), "machine")
    groups = (tag("article", tag("h3", count(len(group.machines), "machine"), ": ", group.kind.cpu),
                  _pairs((("microcode", group.kind.microcode), ("outcome", group.outcome()),
                          ("logs", ", ".join(group.machines)))),
                  class_=f"on-{VERDICT_CLASSES.get(group.kind.verdict, 'fail')}")
              for group in fleet.groups)
    odd = ((", ".join(group.machines), "; ".join(group.oddities))
           for group in fleet.groups if group.oddities)
    return page(f"pmutest: {fleet.verdict}: {machines}",
                _banner(fleet.verdict, f"pmutest on {machines}", fleet.counts_text()),
                _section("Odd ones out", _pairs(odd)), _section("Groups", *groups))
