"""One self-contained page, with no script."""
from typing import Sequence

from .. import measurements
from ..compare import REGRESSIONS, WARNINGS, Comparison
from ..fleet import Fleet
from ..log.report import Report
from . import fleet_page, wording
from .grid import grids
from .markup import Markup, join, page, tag
from .parts import banner, failure, folded, pairs, section, tone_of

ANSWER_CLASSES = {"yes": "pass", "no": "fail", "unknown": "skip"}
EVENT_CLASSES = {"exact": "pass", "noisy": "known", "faulty": "fail"}
SHOWN_ELSEWHERE = ("use", "summary", "request", "workaround", "resumed")
EVENTS_SHOWN_OPEN = 12


def _histogram(test: str, text: str) -> Markup:
    title, buckets = measurements.buckets(text)
    most = max((number for _, _, number in buckets), default=0) or 1
    rows = (tag("tr", tag("th", span, scope="row"), tag("td", number),
                tag("td", tag("div", style=f"width:{100 * number / most:.1f}%"), class_="bar"))
            for span, _, number in buckets)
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


def _events(report: Report) -> list[Markup]:
    groups = []
    for pmu, kind, names in wording.event_groups(report):
        title = tag("summary", tag("span", f"{len(names)} {kind}",
                                   class_=f"badge {EVENT_CLASSES.get(kind, 'skip')}"), " ", pmu)
        rows = pairs((name, report.events[pmu][name].text) for name in names)
        is_open = kind == "faulty" or len(names) <= EVENTS_SHOWN_OPEN
        groups.append(tag("details", title, rows, **({"open": ""} if is_open else {})))
    return groups


def render(report: Report) -> str:
    def found(key: str) -> list[tuple[str, str]]:
        return [(test, text) for test, by_key in report.findings.items()
                for text in by_key.get(key, ())]

    def failures(outcome: str) -> list[Markup]:
        return [failure(fault, report.found(fault.cause.name, "step"),
                        number if outcome == "fail" else 0, is_linked=True)
                for number, fault in enumerate(report.faults(outcome), 1)]

    def named(key: str) -> Markup:
        return pairs(text.partition(": ")[::2] for text in report.all(key))

    uses = ((tag("span", answer, class_=f"badge {ANSWER_CLASSES[answer]}"),
             join(tag("b", use), f": {why}" if why else ""))
            for use, (answer, why) in report.uses().items())
    timelines = [figure for test, by_key in report.findings.items()
                 for figure in _timelines(test, by_key.get("timeline", []))]
    console = report.host("console") if report.verdict == "ERROR" else []
    tone = tone_of(report.verdict, bool(wording.unfit_for(report) or wording.reservations(report)))
    return page(
        f"pmutest: {report.verdict}: {report.machine()}",
        banner(report.verdict, tone, wording.headline(report),
               join("pmutest on ", tag("b", report.machine())),
               report.date().replace("T", " ") or "The report has no date.",
               report.first("cpu"), report.counts_text(), *report.remarks),
        section("The console also said", *(tag("p", tag("code", line)) for line in console)),
        section("Fit for", pairs(uses)),
        section("Failures", *failures("fail")),
        section("Resumed after the machine died", named("resumed")),
        section("Deviations", pairs(found("deviation"))),
        section("Workarounds", named("workaround")),
        section("Known failures", *failures("known")),
        section("Events", *_events(report)),
        section("Machine", pairs((key, text) for key, texts in report.comments.items()
                                 for text in dict.fromkeys(texts) if key not in SHOWN_ELSEWHERE
                                 and not text.startswith(("milliseconds: ", "console: ")))),
        section("Tests by CPU", *grids(report)),
        section("Histograms", _figures([_histogram(*each) for each in found("histogram")])),
        section("Timelines", _figures(timelines)),
        section("Measurements and legal choices", pairs(found("fact"))),
        section("Retries", pairs(found("retry"))))


def render_fleet(fleet: Fleet) -> str:
    return fleet_page.render(fleet)


def render_diff(comparisons: Sequence[Comparison]) -> str:
    def changes(each: Comparison) -> list[Markup]:
        parts = []
        for kind, texts in each.by_kind().items():
            title, items = f"{kind} ({len(texts)})", tag("ul", *(tag("li", t) for t in texts))
            parts.append(folded(title, items) if kind == "Started running" else tag(
                "article", tag("h3", title), items,
                class_="on-fail" if kind in REGRESSIONS else
                "on-known" if kind in WARNINGS else "on-model"))
        return parts or [tag("p", each.outcome())]

    code = max(each.exit_code for each in comparisons)
    is_worse = any(kind in WARNINGS for each in comparisons for kind, _ in each.changes)
    word = {0: "WORSE" if is_worse else "NO WORSE", 1: "REGRESSION"}.get(code, "ERROR")
    is_clean = not is_worse and all(each.new == "PASS" for each in comparisons)
    subject = (comparisons[0].machine, comparisons[0].dates) if len(comparisons) == 1 else ()
    total = wording.diff_total(comparisons)
    return page(f"pmutest diff: {total}",
                banner(word, "fail" if code else "pass" if is_clean else "known", total, *subject),
                *(section("Changes" if subject else f"{each.machine}: {each.old} -> {each.new}",
                          *changes(each))
                  for each in comparisons if each.changes or each.error))
